package watch

import (
	"context"
	"errors"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/fault"
)

// A fatalError ends the run, whatever kind its cause is.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// Later is for a handler to return when it has failed on one message, and that
// should not hold up the others. The watcher reports err, goes on, and gives the
// message again after a minute, then at longer and longer intervals for a week.
//
// A person's denial is not tried again. Errors that are not the message's own are
// treated as the watcher's: it waits out a spent quota, and ends on bad
// credentials or an unanswered question. Later(nil) is nil.
func Later(err error) error {
	if err == nil {
		return nil
	}
	return laterError{err}
}

type laterError struct{ error }

func (e laterError) Unwrap() error { return e.error }

// endsRun reports whether err, from any call, needs a person to fix it.
func endsRun(err error) bool {
	_, isFatal := errors.AsType[fatalError](err)
	return isFatal || isRejectedByClient(err) || errors.Is(err, gmailmcp.ErrNotAllowed) || isLockedOut(err)
}

// isLockedOut reports whether Gmail would refuse the same call for any other mail too.
func isLockedOut(err error) bool {
	return fault.IsAny(err, gmailmcp.ErrUnauthenticated, gmailmcp.ErrMissingScope, gmailmcp.ErrServiceDisabled,
		gmailmcp.ErrPolicyBlocked, gmailmcp.ErrApprovalRequired)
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
