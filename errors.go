package gmailmcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/googleapi"

	"gmailmcp.example/gmailmcp/internal/printable"
)

// The kinds of [Error], for [errors.Is].
var (
	// ErrUnauthenticated means that there is no token, or none that the endpoint takes.
	ErrUnauthenticated = errors.New("not authenticated")
	// ErrPermissionDenied means a missing scope, or mail that the user may not reach.
	ErrPermissionDenied = errors.New("permission denied")
	// ErrServiceDisabled means that an API is not enabled in the Cloud project.
	ErrServiceDisabled = errors.New("service not enabled")
	// ErrNotFound means that there is no such thread, message, draft or label.
	ErrNotFound = errors.New("not found")
	// ErrInvalidArgument means that the client or the endpoint refused an argument.
	ErrInvalidArgument = errors.New("invalid argument")
	// ErrRateLimited means that the per-minute quota outlasted the retries or the deadline.
	ErrRateLimited = errors.New("rate limited")
	// ErrDailyQuota means that the project's requests are spent until [Error.RetryAfter].
	ErrDailyQuota = errors.New("daily quota spent")
	// ErrUnavailable means that the endpoint gave no answer and nothing was changed.
	ErrUnavailable = errors.New("endpoint unavailable")
	// ErrApprovalRequired means that the call waits for an answer to [Error.Approval].
	ErrApprovalRequired = errors.New("approval required")
	// ErrApprovalStale means that an answer has expired or was used already.
	ErrApprovalStale = errors.New("approval is stale")
	// ErrDenied means that the person said no.
	ErrDenied = errors.New("denied by the user")
	// ErrPolicyBlocked means that an administrator forbids the call.
	ErrPolicyBlocked = errors.New("blocked by an administrator")
	// ErrReadOnly means that [WithReadOnly] stopped a write.
	ErrReadOnly = errors.New("the client is read-only")
	// ErrOutcomeUnknown means that a write may or may not have happened. A
	// write that fails with any other error was not sent, or the endpoint said
	// that it failed.
	ErrOutcomeUnknown = errors.New("outcome unknown")
	// ErrWouldDropAttachments means that [Client.UpdateDraft] was not sent, to keep the draft's files.
	ErrWouldDropAttachments = errors.New("the update could remove the draft's attachments")
	// ErrWithheld means that a listing lacks the mail counted in [Error.Withheld].
	ErrWithheld = errors.New("some mail was withheld")
	// ErrTooLarge means that a reply was over [WithMaxReplyBytes], or a request over the endpoint's limit.
	ErrTooLarge = errors.New("too large")
	// ErrProtocol means that the reply made no sense, or that the endpoint did not understand the client.
	ErrProtocol = errors.New("protocol error")
)

// Error is every failure of a call. [errors.Is] matches it to this package's
// sentinels and to its cause, such as [context.Canceled]. [errors.As] finds a
// *googleapi.Error or an *oauth2.RetrieveError in it.
type Error struct {
	Tool       string
	HTTPStatus int
	// Message is the server's own words, or the client's if it refused the call.
	Message string
	// Hint says what to do about it. It is part of Error().
	Hint string
	// RetryAfter is how long until the endpoint will take the call, if known.
	RetryAfter time.Duration
	// Approval is set with ErrApprovalRequired.
	Approval *Approval
	// Withheld is set with ErrWithheld, and on any other error that ends a
	// loop from which mail was withheld.
	Withheld map[OmissionReason]int

	kind  error // a sentinel, or nil for a failure that fits none
	cause error

	transient bool // another attempt may succeed
	noVerdict bool // the call may have run
	pervasive bool // every other call would fail too
}

// Error returns one line that is safe to print.
func (e *Error) Error() string {
	parts := []string{"gmailmcp", e.Tool}
	if e.kind != nil {
		parts = append(parts, e.kind.Error())
	}
	if e.HTTPStatus >= 300 {
		parts = append(parts, fmt.Sprint("HTTP ", e.HTTPStatus))
	}
	parts = append(parts, e.Message)
	if _, repeatsMessage := e.cause.(*googleapi.Error); e.cause != nil && !repeatsMessage { //nolint:errorlint // Only the direct cause repeats it.
		parts = append(parts, e.cause.Error())
	}
	text := strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), ": ")
	if e.Hint != "" {
		text += " (" + e.Hint + ")"
	}
	return printable.Line(text)
}

// Unwrap returns the error's sentinel and its cause.
func (e *Error) Unwrap() []error {
	return slices.DeleteFunc([]error{e.kind, e.cause}, func(err error) bool { return err == nil })
}

func (e *Error) isOneOf(kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(e.kind, kind) })
}

// invalid refuses an argument before any request. The field has its wire name,
// which a model knows and a Go programmer recognises.
func invalid(field, format string, args ...any) *Error {
	return &Error{kind: ErrInvalidArgument, Message: field + " " + fmt.Sprintf(format, args...)}
}

// requireID trims an id, which is often pasted, and refuses an empty one.
func requireID(field string, id *string) *Error {
	if *id = strings.TrimSpace(*id); *id == "" {
		return invalid(field, "is required")
	}
	return nil
}
