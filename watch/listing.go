package watch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/hook"
)

// previewMessages is the most messages of a thread that a search shows.
const previewMessages = 5

var (
	errTooMany  = errors.New("the span holds too many threads")
	errCaughtUp = errors.New("the top of the listing holds nothing new")
)

// A listing is one loop over Client.Messages that queues what is new. It asks for
// no bodies, so that its cost does not depend on how many messages wait.
type listing struct {
	*watcher
	pageToken string
	// lastLook means that the listing ends a page after the last new message.
	lastLook bool

	known         map[string]bool // message ids
	queuedThreads map[string]bool
	// checked has the message count of each thread that cost a read.
	checked  map[string]int
	failures map[string]error // by thread
	withheld map[gmailmcp.OmissionReason]int

	threads       int // that the search gave
	threadsAtLast int // at the last new message
	found         int // new messages
}

func (w *watcher) newListing() *listing {
	l := &listing{
		watcher:       w,
		known:         map[string]bool{},
		queuedThreads: map[string]bool{},
		checked:       map[string]int{},
		failures:      map[string]error{},
	}
	if paused := w.progress.Paused; paused != nil {
		l.pageToken, l.lastLook = paused.PageToken, paused.AtEnd
	}
	for _, e := range w.progress.Messages {
		l.known[e.ID] = true
		if e.isQueued() {
			l.queuedThreads[e.ThreadID] = true
		}
	}
	return l
}

// request asks for the wanted messages from a time on, in a format that previews hold.
func (l *listing) request(after time.Time) *gmailmcp.MessagesRequest {
	req := l.Messages
	req.After, req.Match = after, nil
	if req.MessageFormat != gmailmcp.FormatMinimal {
		req.MessageFormat = gmailmcp.FormatMetadataOnly
	}
	return &req
}

// run lists the span from Settled to Until.
func (l *listing) run(ctx context.Context) error {
	req := l.request(l.progress.Settled)
	req.PageToken = l.pageToken
	if until := l.progress.Until; !until.IsZero() {
		// The span chooses threads, and their later messages come along. A handler
		// that archives a whole thread would otherwise hide those from a later span.
		req.ThreadQuery = narrowed(req.ThreadQuery, gmailmcp.Before(until.Add(time.Second)))
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx = hook.WithThreads(ctx, hook.Threads{Skip: func(id string, messageCount int) bool {
		l.threads++
		if l.lastLook && l.threads-l.threadsAtLast > threadsPerPage {
			stop(errCaughtUp)
		}
		return l.skip(id, messageCount)
	}})

	// A listing that was paused with more than a batch has been allowed that already.
	isBounded := len(l.queuedThreads) <= maxBatch
	err := l.collect(ctx, req, func() bool { return isBounded && len(l.queuedThreads) > maxBatch && l.canNarrow() })
	for id, failure := range l.failures {
		l.postponeThread(&failedThread{ID: id, Since: req.After}, failure)
	}
	if errors.Is(context.Cause(ctx), errCaughtUp) {
		clear(l.checked) // Some of those reads were cut short.
		return nil
	}
	return err
}

func narrowed(query, term string) string {
	if strings.TrimSpace(query) == "" {
		return term
	}
	return "(" + query + ") " + term
}

// skip reports whether to leave a thread of the search unchecked.
func (l *listing) skip(threadID string, messageCount int) bool {
	if l.progress.hasFailed(threadID) || l.isUnchanged(threadID, messageCount) {
		return true
	}
	costsRead := messageCount > previewMessages || l.Messages.HasAttachment
	if costsRead && messageCount > 0 {
		l.checked[threadID] = messageCount
	}
	return false
}

// collect queues the new messages of a request, and notes the threads that fail.
func (l *listing) collect(ctx context.Context, req *gmailmcp.MessagesRequest, isFull func() bool) error {
	for m, err := range l.client.Messages(ctx, req) {
		switch {
		case err == nil:
			l.queue(m)
		case errors.Is(err, gmailmcp.ErrWithheld):
			l.noteWithheld(m, err)
		case m == nil, endsRun(err):
			return err
		default:
			l.failures[m.ThreadID] = err
		}
		if isFull() {
			return errTooMany
		}
	}
	return nil
}

func (l *listing) queue(m *gmailmcp.Message) {
	l.clock.observe(m.InternalDate)
	if l.known[m.ID] {
		return
	}
	l.known[m.ID], l.queuedThreads[m.ThreadID] = true, true
	l.found++
	l.threadsAtLast = l.threads
	l.progress.Messages = append(l.progress.Messages, &entry{ID: m.ID, ThreadID: m.ThreadID, Date: m.InternalDate.UTC()})
	if format := l.Messages.MessageFormat; format == gmailmcp.FormatMetadataOnly || format == gmailmcp.FormatMinimal {
		l.listed[m.ID] = m
	}
}

func (l *listing) noteWithheld(m *gmailmcp.Message, err error) {
	if m != nil {
		l.report(fmt.Errorf("thread %s: %w", m.ThreadID, err))
		return
	}
	if e, ok := errors.AsType[*gmailmcp.Error](err); ok {
		l.withheld = e.Withheld
	}
	l.report(err)
}

// mayAwaitApproval reports whether the search looks like one that nobody has
// approved yet: it showed nothing, and withheld mail for the reason given then.
func (l *listing) mayAwaitApproval() bool {
	return l.threads == 0 && l.withheld[gmailmcp.OmissionDataProtectionPolicy] > 0
}
