package watch

import (
	"context"
	"time"

	"gmailmcp.example/gmailmcp"
)

// A gmailClock tells a time that Gmail's clock has surely reached: the date of
// a mail, plus the time that has passed since that mail was seen. A watcher that
// went by a local clock which runs ahead would settle mail before it arrives.
type gmailClock struct {
	reached time.Time
	seenAt  time.Time
}

// now returns zero until a mail has been seen.
func (c *gmailClock) now() time.Time {
	if c.reached.IsZero() {
		return time.Time{}
	}
	// The local clock is the guard against imported mail with a date in the future.
	return earlier(c.reached.Add(time.Since(c.seenAt)), time.Now()).UTC()
}

func (c *gmailClock) observe(date time.Time) {
	if date.After(c.now()) {
		c.reached, c.seenAt = earlier(date, time.Now()).UTC(), time.Now()
	}
}

// maxClockError is the most that a clock set to the wrong time zone is off by.
const maxClockError = 26 * time.Hour

// findStart moves the start of a first run back to just after the newest mail in
// the mailbox. No mail lies between the two, so this changes nothing unless the
// local clock is ahead, in which case "now" would skip the mail that comes next.
func (w *watcher) findStart(ctx context.Context) error {
	if w.knowsStart {
		return nil
	}
	page, err := w.client.SearchThreads(ctx, &gmailmcp.SearchThreadsRequest{View: gmailmcp.ThreadViewSummary, IncludeTrash: true})
	if isRefusal(err) {
		return fatalError{err}
	}
	if err != nil {
		return err
	}
	var newest time.Time
	for _, thread := range page.Threads {
		for _, m := range thread.Messages {
			newest = later(newest, m.InternalDate)
		}
	}
	isEmpty := len(page.Threads) == 0 && page.OmittedContent == nil && page.NextPageToken == ""
	switch {
	case isEmpty:
		w.progress.Settled = earlier(w.progress.Settled, time.Now().Add(-maxClockError)).UTC()
	case !newest.IsZero():
		w.progress.Settled = earlier(w.progress.Settled, newest.Add(time.Millisecond)).UTC()
		w.clock.observe(newest)
	}
	w.knowsStart = true
	return w.save()
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
