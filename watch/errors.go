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

// endsRun reports whether err, from any call, needs a person to fix it.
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
