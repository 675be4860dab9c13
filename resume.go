package gmailmcp

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"gmailmcp.example/gmailmcp/internal/bookmark"
)

// A loop that ends early writes its state into Error.PageToken, and a later run
// of the same request reads it back.

// endedBy completes an error that ends the loop early.
func (w *walk[T]) endedBy(err error, resumeAt bookmark.Position) error {
	e := asError(err)
	e.Tool = cmp.Or(e.Tool, w.origin.Tool.Name)
	if w.mustSkipAnchor(resumeAt, e) {
		resumeAt.Anchor = nil
	}
	e.PageToken = w.tokenAt(resumeAt)
	if len(w.withheld) > 0 {
		e.Withheld = w.withheldByReason()
	}
	return e
}

// mustSkipAnchor reports whether a later run that began at the anchor would never
// get past it.
func (w *walk[T]) mustSkipAnchor(at bookmark.Position, e *Error) bool {
	switch {
	case at.Anchor == nil, at.Unread != "": // That run would not begin there.
		return false
	case e.Approval != nil: // The answer is for this page, and the one above would ask anew.
		return true
	}
	onlyRereadAnchor := w.oldAnchor != nil && w.oldAnchor.Page == at.Anchor.Page && at.Page != at.Anchor.Page
	return onlyRereadAnchor && errors.Is(e, ErrDailyQuota)
}

// delivered returns the version of each item that no later run is to yield, by id.
func (w *walk[T]) delivered() map[string]int64 {
	versions := map[string]int64{}
	for id, version := range w.seen.Range {
		if !w.owed[id.(string)] {
			versions[id.(string)] = version.(int64)
		}
	}
	return versions
}

func (w *walk[T]) tokenAt(at bookmark.Position) string {
	delivered := w.delivered()
	yielded := false
	for _, version := range delivered {
		yielded = yielded || version != justWritten
	}
	// The endpoint's token is enough if items never move, or if the loop has not begun.
	if w.version == nil || at.Page == "" && !yielded && len(w.failed) == 0 {
		return at.Page
	}
	return bookmark.Bookmark{
		Position:     at,
		Request:      bookmark.Digest(w.origin.Arguments),
		FromTop:      w.fromTop,
		Seen:         delivered,
		Moved:        w.moved,
		Failed:       w.failed,
		MostWithheld: w.withheld,
	}.Token()
}

// open sets the walk to where its request's token points.
func (w *walk[T]) open() error {
	start, err := bookmark.Parse(w.start)
	if err == nil && start.Resumed && start.Request != bookmark.Digest(w.origin.Arguments) {
		err = errors.New("is from a loop with another query or view; give the same request, with the same times and format")
	}
	if err != nil {
		e := asError(withTool(w.origin.Tool.Name, invalid("PageToken", "%v", err)))
		e.PageToken = w.start
		return e
	}
	w.at, w.fromTop, w.inherited = start.Position, start.FromTop, start.Seen
	w.oldAnchor = start.Anchor
	// If the page was never read, only the one above can show whether mail has moved.
	if start.Anchor != nil && start.Unread == "" {
		w.at = w.at.AtAnchor()
	}
	maps.Copy(w.moved, start.Moved)
	maps.Copy(w.failed, start.Failed)
	maps.Copy(w.withheld, start.MostWithheld)
	for id, version := range start.Seen {
		w.seen.Store(id, version)
	}
	return nil
}

// anchorOn returns the page in hand as the place for a later run to begin, if it
// can serve as one. Tokens may be offsets, and mail that is archived between two
// runs then pulls unread threads above the page where the first stopped.
func (w *walk[T]) anchorOn(p page[T]) *bookmark.Anchor {
	if w.at.Again || !w.fromTop || !slices.ContainsFunc(p.items, w.wasMet) {
		return nil
	}
	return &bookmark.Anchor{Page: w.at.Page, Withheld: w.at.Withheld}
}

func (w *walk[T]) wasMet(item *T) bool {
	_, seen := w.seen.Load(w.id(item))
	return seen || w.failed[w.id(item)]
}

// lostPlace reports whether the first page of a later run shows that it has to
// start further up. The endpoint may refuse an old token, or so much mail may
// have gone that unread items now lie above the page.
func (w *walk[T]) lostPlace(p page[T], err error) bool {
	switch {
	case !w.at.Resumed || !w.fromTop || w.at.Page == "":
		return false
	case err != nil:
		return errors.Is(err, ErrInvalidArgument)
	case w.at.Unread != "":
		return !slices.ContainsFunc(p.items, func(item *T) bool { return w.id(item) == w.at.Unread })
	}
	return w.at.Anchor != nil && !slices.ContainsFunc(p.items, w.wasMet)
}

// owe marks an item that the caller has yet to get, so that a later run yields it.
func (w *walk[T]) owe(id string) { w.owed[id] = true }

// settle marks an item that no later run is to yield.
func (w *walk[T]) settle(id string) {
	delete(w.owed, id)
	delete(w.failed, id)
}

// fail marks a thread that could not be read, and reports whether that is news.
func (w *walk[T]) fail(id string) (isNew bool) {
	isNew = !w.failed[id]
	w.failed[id] = true
	return isNew
}

// validatePageToken is for a single page, which takes a loop's token too.
func validatePageToken(token string) error {
	if _, err := bookmark.Parse(token); err != nil {
		return invalid("pageToken", "%v", err)
	}
	return nil
}
