package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/fault"
	"gmailmcp.example/gmailmcp/internal/hook"
	"gmailmcp.example/gmailmcp/internal/lease"
	"gmailmcp.example/gmailmcp/internal/quota"
	"gmailmcp.example/gmailmcp/store"
)

type handler = func(context.Context, *gmailmcp.Message) error

// A watcher is one replica's turn at the work.
type watcher struct {
	Options
	client *gmailmcp.Client
	handle handler

	held     *lease.Held[progress]
	progress *progress // the value of held
	budget   *budget
	hints    hints
	clock    gmailClock

	// knowsStart is false until a first run has compared its start with the mailbox.
	knowsStart bool
	// listed has the queued messages that a listing gave in the wanted format.
	listed map[string]*gmailmcp.Message
	// checked has the threads that were read lately.
	checked map[string]checkedThread
	// reported has the text of each recent report, and its time.
	reported map[string]time.Time
}

func newWatcher(c *gmailmcp.Client, s store.Store, o Options, held *lease.Held[progress], handle handler) *watcher {
	p := &held.Value
	return &watcher{
		Options:    o,
		client:     c,
		handle:     handle,
		held:       held,
		progress:   p,
		budget:     newBudget(s, o.Name, o.RequestsPerDay),
		hints:      newHints(o.Messages.LabelIDs, p.Hints),
		clock:      gmailClock{reached: p.Clock, seenAt: time.Now()},
		knowsStart: !o.Since.IsZero() || !p.Clock.IsZero(),
		listed:     map[string]*gmailmcp.Message{},
		checked:    map[string]checkedThread{},
		reported:   map[string]time.Time{},
	}
}

// run polls until ctx ends, or until an error that no wait can mend.
func (w *watcher) run(ctx context.Context) error {
	w.progress.begin(w.Since)
	if err := w.save(); err != nil {
		return err
	}
	if err := w.budget.awaitStart(ctx); err != nil {
		return err
	}
	for {
		pollErr := w.poll(hook.WithMeter(ctx, w.budget.charge))
		if endsRun(pollErr) {
			return pollErr
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if pollErr != nil {
			w.report(fmt.Errorf("a poll failed, and will be tried again: %w", pollErr))
		}
		wait, err := w.waitAfter(ctx, pollErr)
		if err != nil {
			return err
		}
		if err := quota.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// poll hands over what is queued, and searches for more if that is worth its cost.
func (w *watcher) poll(ctx context.Context) error {
	if err := w.readCounts(ctx); err != nil {
		return err
	}
	if err := w.findStart(ctx); err != nil {
		return err
	}
	if err := w.deliver(ctx); err != nil {
		return err
	}
	for due := w.hints.searchIsDue(); due; due = !w.hints.reachedNewest {
		if err := w.search(ctx); err != nil {
			return err
		}
		if err := w.deliver(ctx); err != nil {
			return err
		}
	}
	return w.save()
}

// readCounts returns an error if the poll should not go on. A poll that finds
// the endpoint down here has not paid for a search.
func (w *watcher) readCounts(ctx context.Context) error {
	labels, err := w.client.ListLabels(ctx)
	switch {
	case err == nil:
		w.hints.observe(labels)
	case fault.IsAny(err, gmailmcp.ErrNotAllowed, gmailmcp.ErrPolicyBlocked):
		w.hints.doWithoutCounts()
	case isRefusal(err):
		return fatalError{err}
	case mustWait(ctx, err), endsRun(err), !w.hints.searchIsOverdue():
		return err
	default:
		w.report(fmt.Errorf("searching without the labels' counts: %w", err))
	}
	return nil
}

// maxServerWait bounds a wait for the daily quota, whose end the local clock may have wrong.
const maxServerWait = time.Hour

// waitAfter returns the time from a poll that ended with pollErr to the next.
func (w *watcher) waitAfter(ctx context.Context, pollErr error) (time.Duration, error) {
	pace, err := w.budget.endPoll(ctx, pollErr == nil && w.hints.trusted())
	if err != nil {
		return 0, err
	}
	if e, ok := errors.AsType[*gmailmcp.Error](pollErr); ok && e.RetryAfter > 0 {
		return max(pace.wait, min(e.RetryAfter, maxServerWait)), nil
	}
	// Until a burst of mail has settled, each search pays for all its pages again.
	extraPages := w.progress.unsettled() / threadsPerPage
	forBurst := pace.perRequest * time.Duration(extraPages*searchCost)
	return max(pace.wait, min(forBurst, settleTime)), nil
}

func (w *watcher) save() error {
	w.progress.Clock = w.clock.now()
	w.progress.Hints = w.hints.saved()
	if err := w.held.Save(); err != nil {
		return fatalError{err}
	}
	return nil
}

// report leaves out what it has said lately, since each search meets the mail of
// the last few minutes again.
func (w *watcher) report(err error) {
	maps.DeleteFunc(w.reported, func(_ string, at time.Time) bool { return time.Since(at) > settleTime })
	text := err.Error()
	if _, said := w.reported[text]; !said {
		w.reported[text] = time.Now()
		w.Report(fmt.Errorf("watch: %w", err))
	}
}

// A fatalError ends the run, whatever kind its cause is.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// endsRun reports whether err, from any call, needs a person to mend it.
func endsRun(err error) bool {
	_, isFatal := errors.AsType[fatalError](err)
	return isFatal || isRejectedByClient(err) || fault.IsAny(err,
		gmailmcp.ErrUnauthenticated, gmailmcp.ErrMissingScope, gmailmcp.ErrServiceDisabled,
		gmailmcp.ErrNotAllowed, gmailmcp.ErrPolicyBlocked, gmailmcp.ErrApprovalRequired)
}

// isRejectedByClient reports whether the fault is the program's, such as an
// approver's choice that was not on offer.
func isRejectedByClient(err error) bool {
	e, ok := errors.AsType[*gmailmcp.Error](err)
	return ok && e.HTTPStatus == 0 && errors.Is(err, gmailmcp.ErrInvalidArgument)
}

// mustWait reports whether a call failed because no call can be made for now.
func mustWait(ctx context.Context, err error) bool {
	return ctx.Err() != nil || fault.IsAny(err, gmailmcp.ErrDailyQuota, gmailmcp.ErrRateLimited)
}

// isRefusal reports whether the same call would be refused again. That ends the
// run if it is a call that every poll makes.
func isRefusal(err error) bool {
	return fault.IsAny(err, gmailmcp.ErrInvalidArgument, gmailmcp.ErrPermissionDenied, gmailmcp.ErrDenied)
}
