package watch

import (
	"context"
	"errors"
	"time"
)

const (
	// settleTime is how long mail may take to show in a search: 15 minutes and a margin.
	settleTime = 20 * time.Minute
	// threadsPerPage is the size of a search's page.
	threadsPerPage = 50
)

// search queues the new messages of one span of time, from progress.Settled on.
//
// The span usually reaches to the present. A backlog is split into shorter spans,
// oldest first. That keeps the record small, and lets a search that is cut short
// start again from its first page: a stored page token could skip mail.
func (w *watcher) search(ctx context.Context) error {
	w.counts.searchedAt = time.Now()
	l := w.newListing()
	err := l.listSpan(ctx)
	switch {
	case errors.Is(err, errTooLarge):
		w.splitSpan(l)
		return w.save()
	case endsRun(err):
		return err
	case mustWait(ctx, err) && w.spanLength() > settleTime:
		return err // Search gives the newest first, so what it found is not the mail to start with.
	case l.wasRefused(err):
		return fatalError{err}
	}

	l.commit()
	if err == nil {
		w.settleSpan(l)
	}
	if saveErr := w.save(); saveErr != nil {
		return saveErr
	}
	return err
}

// horizon returns the time before which all mail shows in a search that starts now.
func (w *watcher) horizon() time.Time { return w.clock.now().Add(-settleTime) }

// spanLength leaves out the last minutes, which no search can settle yet.
func (w *watcher) spanLength() time.Duration {
	p := w.progress
	if p.hasBacklog() {
		return p.Until.Sub(p.Settled)
	}
	return w.horizon().Sub(p.Settled)
}

// canSplitSpan reports whether a shorter span can hold less mail.
func (w *watcher) canSplitSpan() bool {
	if w.progress.hasBacklog() {
		return w.spanLength() > time.Second // Search knows no finer times.
	}
	return w.spanLength() > settleTime
}

// splitSpan shortens a span that the listing found too large.
func (w *watcher) splitSpan(l *listing) {
	p := w.progress
	if !p.hasBacklog() && !l.foundMailBefore(w.horizon()) {
		p.Until = w.horizon() // A burst has just come, and there may be little before it.
		return
	}
	p.Until = p.Settled.Add(w.spanLength() / 4)
}

// settleSpan moves on from a span that has been listed whole.
func (w *watcher) settleSpan(l *listing) {
	p := w.progress
	w.noteWithheld(l.mayAwaitApproval)
	w.rememberReads(l)
	if p.hasBacklog() {
		next := w.spanLength()
		if l.wasSmall() {
			next *= 2
		}
		p.Settled, p.Until = p.Until, p.Until.Add(next)
		if p.Until.After(w.horizon()) {
			p.Until = time.Time{}
		}
		return
	}
	horizonAtStart := w.horizon().Add(-time.Since(l.started))
	p.Settled = later(p.Settled, horizonAtStart)
	w.counts.learn(len(l.found))
	w.caughtUp = true
}
