package watch

import (
	"errors"
	"slices"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/lease"
	"gmailmcp.example/gmailmcp/internal/record"
	"gmailmcp.example/gmailmcp/store"
)

// formatVersion is that of both records of a watcher. testdata has a sample of each.
const formatVersion = 1

// progress is how far a watcher has got. It names only recent mail and mail that
// still waits, so it does not grow with time.
type progress struct {
	// Settled is the time before which all mail has been listed. Each search starts there.
	Settled time.Time `json:"settled"`
	// Until is where the next search ends while there is a backlog, and otherwise zero.
	Until time.Time `json:"until,omitzero"`
	// WithheldSince is the time from which mail may await an approval, or zero.
	WithheldSince time.Time `json:"withheldSince,omitzero"`
	// Clock is a time that Gmail's clock is known to have reached.
	Clock  time.Time   `json:"clock,omitzero"`
	Counts savedCounts `json:"counts,omitzero"`

	// Messages has those that wait, and those that are done but can be listed again.
	Messages []*entry `json:"messages,omitempty"`
	// Threads has those that a search found and that could not be checked.
	Threads []*failedThread `json:"threads,omitempty"`
	// Sent has the ids of the last mails that the handler sent.
	Sent []string `json:"sent,omitempty"`
}

// An entry is a message that a search has found.
type entry struct {
	ID       string    `json:"id"`
	ThreadID string    `json:"thread"`
	Date     time.Time `json:"date"`
	Done     bool      `json:"done,omitzero"`
	Retry    retry     `json:"retry,omitzero"`

	// message is set if the search gave it in the wanted format. It is not stored.
	message *gmailmcp.Message
}

// A failedThread is one that a search found and that could not be read.
type failedThread struct {
	ID string `json:"id"`
	// Since is the time from which its messages have not been checked.
	Since time.Time `json:"since"`
	Retry retry     `json:"retry"`
}

func progressRecord(s store.Store, name string) record.Record[lease.State[progress]] {
	return record.Record[lease.State[progress]]{
		Store:    s,
		Key:      "watch/" + name,
		Version:  formatVersion,
		Validate: func(state lease.State[progress]) error { return state.Value.validate() },
	}
}

func (p *progress) validate() error {
	switch {
	case p.Settled.IsZero() && (len(p.Messages) > 0 || !p.Clock.IsZero()):
		return errors.New("it does not say how far the watcher has got")
	case p.WithheldSince.After(p.Settled):
		return errors.New("its withheld mail is newer than what has been listed")
	case slices.ContainsFunc(p.Messages, func(e *entry) bool { return e == nil || e.ID == "" }):
		return errors.New("a message has no id")
	case slices.ContainsFunc(p.Threads, func(t *failedThread) bool { return t == nil || t.ID == "" }):
		return errors.New("a thread has no id")
	}
	return nil
}

// begin sets the start of a first run.
func (p *progress) begin(since time.Time) {
	if !p.Settled.IsZero() {
		return
	}
	if since.IsZero() {
		since = time.Now().Truncate(time.Millisecond) // Gmail's dates have no finer part.
	}
	p.Settled = later(since, time.Unix(0, 0)).UTC()
}

func (p *progress) hasBacklog() bool { return !p.Until.IsZero() }

func (p *progress) hasQueued() bool {
	return slices.ContainsFunc(p.Messages, func(e *entry) bool { return !e.Done })
}

// maxSent is room for two replies to each message of a batch.
const maxSent = 2 * maxBatch

func (p *progress) noteSent(ids []string) {
	for _, id := range ids {
		if !slices.Contains(p.Sent, id) {
			p.Sent = append(p.Sent, id)
		}
	}
	p.Sent = p.Sent[max(0, len(p.Sent)-maxSent):]
}

func (p *progress) hasFailed(threadID string) bool {
	return slices.ContainsFunc(p.Threads, func(t *failedThread) bool { return t.ID == threadID })
}

// unsettledThreads returns how many threads the next search will find again.
func (p *progress) unsettledThreads() int {
	threads := map[string]bool{}
	for _, e := range p.Messages {
		if !e.Date.Before(p.Settled) {
			threads[e.ThreadID] = true
		}
	}
	return len(threads)
}

// due returns the messages to try now, oldest first.
func (p *progress) due() []*entry {
	var due []*entry
	// They were listed newest first, which decides between those of one millisecond.
	for _, e := range slices.Backward(p.Messages) {
		if !e.Done && e.Retry.isDue() {
			due = append(due, e)
		}
	}
	slices.SortStableFunc(due, func(a, b *entry) int { return a.Date.Compare(b.Date) })
	return due
}

// prune forgets the messages that are done and that no listing can give again.
func (p *progress) prune() {
	keepFrom := p.Settled
	if !p.WithheldSince.IsZero() {
		keepFrom = p.WithheldSince
	}
	p.Messages = slices.DeleteFunc(p.Messages, func(e *entry) bool {
		return e.Done && e.Date.Before(keepFrom) && !p.hasFailed(e.ThreadID)
	})
}

const (
	firstRetryDelay = time.Minute
	maxRetryDelay   = 24 * time.Hour
	// maxFailures take about a week, at four times the delay after each.
	maxFailures = 13
)

// A retry says when to try a read again. The zero value is due at once.
type retry struct {
	Failures int       `json:"failures"`
	At       time.Time `json:"at"`
}

func (r *retry) isDue() bool {
	wait := time.Until(r.At)
	return wait <= 0 || wait > maxRetryDelay // The clock has been set back.
}

// postpone counts a failure, and reports whether a try is left.
func (r *retry) postpone() bool {
	delay := firstRetryDelay
	for range r.Failures {
		delay = min(4*delay, maxRetryDelay)
	}
	r.Failures++
	r.At = time.Now().Add(delay).UTC()
	return r.Failures < maxFailures
}
