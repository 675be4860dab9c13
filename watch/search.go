package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gmailmcp.example/gmailmcp"
)

const (
	// settleTime is how long mail may take to show in a search: 15 minutes and a margin.
	settleTime = 20 * time.Minute
	// maxBatch is the most threads to queue at once. A larger backlog is taken in
	// spans of time, oldest first, which keeps the record small.
	maxBatch = 200
	// threadsPerPage is the size of a search's page.
	threadsPerPage = 50
)

// search queues the new messages of the next span of time. A span that is listed
// whole is settled, as far as search can no longer lag behind it.
func (w *watcher) search(ctx context.Context) error {
	p := w.progress
	w.hints.beginSearch()
	started := time.Now()
	l := w.newListing()
	err := l.run(ctx)
	settles := w.settlesAt(started)

	switch {
	case errors.Is(err, errTooMany):
		w.narrowSpan()
	case err != nil:
		return w.interrupt(ctx, l, settles, err)
	case l.pageToken != "":
		// A thread that got a reply during the pause has moved to the top.
		p.Paused = &pause{Settles: settles, AtEnd: true}
	default:
		w.finishSpan(l, settles)
		w.rememberChecked(l.checked, started)
	}
	return w.save()
}

// horizon returns the time before which all mail shows in a search that starts now.
func (w *watcher) horizon() time.Time { return w.clock.now().Add(-settleTime) }

// settlesAt returns what Settled may become once the present listing is whole.
func (w *watcher) settlesAt(started time.Time) time.Time {
	p := w.progress
	switch {
	case p.Paused != nil:
		return p.Paused.Settles
	case !p.Until.IsZero():
		return p.Until
	}
	return later(p.Settled, w.horizon().Add(-time.Since(started)))
}

// interrupt keeps the place of a listing that ran out of requests or time. After
// any other error, what was found is handed over and the listing starts anew.
func (w *watcher) interrupt(ctx context.Context, l *listing, settles time.Time, err error) error {
	p := w.progress
	var pageToken string
	if e, ok := errors.AsType[*gmailmcp.Error](err); ok {
		pageToken = e.PageToken
	}
	switch {
	case !mustWait(ctx, err):
		p.Paused = nil
	case l.lastLook: // The pause stays as it is.
	case pageToken != "" || l.threads > 0:
		p.Paused = &pause{PageToken: pageToken, Settles: settles}
	}
	// A refusal may instead concern a token that has expired, or some threads.
	if isRefusal(err) && pageToken == "" && len(l.failures) == 0 {
		return fatalError{err}
	}
	if endsRun(err) {
		return err
	}
	if saveErr := w.save(); saveErr != nil {
		return saveErr
	}
	return err
}

// span returns the length of the time that the next search can settle.
func (w *watcher) span() time.Duration {
	if p := w.progress; !p.Until.IsZero() {
		return p.Until.Sub(p.Settled)
	}
	return w.horizon().Sub(w.progress.Settled)
}

// canNarrow reports whether a shorter span is worth a search. If not, the listing
// takes all there is, over several days if it must.
func (w *watcher) canNarrow() bool { return w.span() > settleTime }

func (w *watcher) narrowSpan() {
	p := w.progress
	horizon := w.horizon()
	isOld := func(e *entry) bool { return e.isQueued() && e.Date.Before(horizon) }
	if p.Until.IsZero() && !slices.ContainsFunc(p.Messages, isOld) {
		p.Until = horizon // A burst has just come, and there may be little before it.
	} else {
		p.Until = p.Settled.Add(max(w.span()/4, settleTime))
	}
	p.Paused = nil
	// Search gives the newest first, so these are not the ones to start with.
	p.Messages = slices.DeleteFunc(p.Messages, func(e *entry) bool { return e.isQueued() && !e.Date.Before(p.Settled) })
	clear(w.listed)
}

func (w *watcher) finishSpan(l *listing, settles time.Time) {
	p := w.progress
	p.Paused = nil
	if p.Until.IsZero() {
		w.hints.endSearch(l.found)
		if !l.mayAwaitApproval() {
			p.Settled = settles
		}
		p.prune()
		return
	}
	span := w.span()
	if len(l.queuedThreads) < maxBatch/4 {
		span *= 2
	}
	p.Settled, p.Until = settles, settles.Add(span)
	if p.Until.After(w.horizon()) {
		p.Until = time.Time{}
	}
	p.prune()
}

// A checkedThread is a thread as it was when a listing read it.
type checkedThread struct {
	messageCount int
	at           time.Time
}

func (w *watcher) rememberChecked(counts map[string]int, at time.Time) {
	maps.DeleteFunc(w.checked, func(_ string, c checkedThread) bool { return time.Since(c.at) >= settleTime })
	for id, count := range counts {
		w.checked[id] = checkedThread{messageCount: count, at: at}
	}
}

// isUnchanged reports whether a thread need not be read again yet. The same count
// is no proof, since a message may have been deleted, so this holds only while
// no mail that came after the read can settle.
func (w *watcher) isUnchanged(threadID string, messageCount int) bool {
	c, ok := w.checked[threadID]
	return ok && c.messageCount == messageCount && time.Since(c.at) < settleTime
}
