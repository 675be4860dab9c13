package watch

import (
	"slices"
	"time"
)

// Search counts the mail that it withholds, but does not name it. Some of it shows
// once a person has given an approval. So the watcher notes since when there has
// been such mail, and now and then lists all mail from that time again. To repeat
// nothing, it keeps the ids of the messages that it has handled since.

const (
	// relistShare is the part of the budget that this may take: a tenth.
	relistShare = 10
	// maxKept bounds those ids, and so how far back the watcher looks.
	maxKept = 500
)

// noteWithheld takes the number of such threads in the span that is about to settle.
func (w *watcher) noteWithheld(threads int) {
	p := w.progress
	if threads == 0 || !p.WithheldSince.IsZero() {
		return
	}
	p.WithheldSince = p.Settled
	pages := 1 + (threads+len(p.Messages))/threadsPerPage
	w.relistAt = time.Now().Add(w.budget.evenPace() * time.Duration(pages*searchCost*relistShare))
}

// rewindForWithheld has the next search start at the withheld mail, if that is due.
func (w *watcher) rewindForWithheld() {
	p := w.progress
	if p.WithheldSince.IsZero() || p.hasBacklog() || time.Now().Before(w.relistAt) {
		return
	}
	p.Settled, p.WithheldSince = p.WithheldSince, time.Time{}
	for _, t := range p.Threads {
		t.Since = earlier(t.Since, p.Settled)
	}
	clear(w.readThreads) // Those reads passed over the older messages.
	w.caughtUp = false
}

// limitWithheld gives up the oldest withheld mail if too many ids are kept for it.
func (w *watcher) limitWithheld() {
	p := w.progress
	if p.WithheldSince.IsZero() {
		return
	}
	var kept []time.Time
	for _, e := range p.Messages {
		if e.Done && e.Date.Before(p.Settled) {
			kept = append(kept, e.Date)
		}
	}
	limit := min(maxKept, w.RequestsPerDay/5) // A small budget could not list more in a day.
	if excess := len(kept) - limit; excess > 0 {
		slices.SortFunc(kept, time.Time.Compare)
		p.WithheldSince = later(p.WithheldSince, kept[excess-1].Add(time.Nanosecond))
	}
}
