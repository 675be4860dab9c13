package gmailmcp

import (
	"cmp"
	"errors"
	"maps"

	"gmailmcp.example/gmailmcp/internal/bookmark"
)

// A loop that ends early writes its state into Error.PageToken, and a later run
// of the same request reads it back.

// endedBy completes an error that ends the loop early.
func (w *walk[T]) endedBy(err error, resumeAt bookmark.Position) error {
	e := asError(err)
	e.Tool = cmp.Or(e.Tool, w.origin.Tool.Name)
	e.PageToken = w.tokenAt(resumeAt)
	if len(w.withheld) > 0 {
		e.Withheld = w.withheldByReason()
	}
	return e
}

func (w *walk[T]) tokenAt(at bookmark.Position) string {
	seen, yielded := map[string]int64{}, false
	for id, version := range w.seen.Range {
		if !w.owed[id.(string)] {
			seen[id.(string)] = version.(int64)
			yielded = yielded || version != justWritten
		}
	}
	// The endpoint's token is enough if items never move, or if the loop has not begun.
	if w.version == nil || at.Page == "" && !yielded {
		return at.Page
	}
	return bookmark.Bookmark{
		Position:     at,
		Request:      bookmark.Digest(w.origin.Arguments),
		FromTop:      w.fromTop,
		Seen:         seen,
		Moved:        w.moved,
		MostWithheld: w.withheld,
	}.Token()
}

// open sets the walk to where its request's token points.
func (w *walk[T]) open() error {
	start, err := bookmark.Parse(w.start)
	if err == nil && start.Resumed && start.Request != bookmark.Digest(w.origin.Arguments) {
		err = errors.New("is from a loop with another query, view or format; give the same request, with the same times")
	}
	if err != nil {
		e := asError(withTool(w.origin.Tool.Name, invalid("PageToken", "%v", err)))
		e.PageToken = w.start
		return e
	}
	w.at, w.fromTop, w.inherited = start.Position, start.FromTop, start.Seen
	maps.Copy(w.moved, start.Moved)
	maps.Copy(w.withheld, start.MostWithheld)
	for id, version := range start.Seen {
		w.seen.Store(id, version)
	}
	return nil
}

// lostPlace reports whether the endpoint refused the page of an earlier run, and
// the loop can start from the top instead. Google does not say how long its tokens last.
func (w *walk[T]) lostPlace(err error) bool {
	return w.at.Resumed && w.at.Page != "" && w.fromTop && errors.Is(err, ErrInvalidArgument)
}

// validatePageToken is for a single page, which takes a loop's token too.
func validatePageToken(token string) error {
	if _, err := bookmark.Parse(token); err != nil {
		return invalid("pageToken", "%v", err)
	}
	return nil
}
