package gmailmcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/api/googleapi"

	"gmailmcp.example/gmailmcp/internal/mcp"
)

// classify says what a failed exchange means. The context is the caller's, not
// the attempt's.
func (op *operation) classify(ctx context.Context, f *mcp.Error) *Error {
	var e Error
	switch f.Stage {
	case mcp.Failed:
		e = op.classifyReply(f)
	case mcp.NotSent, mcp.Interrupted:
		e = op.classifySilence(ctx, f)
	case mcp.TooLarge:
		e = Error{kind: ErrTooLarge, noVerdict: true, Hint: fmt.Sprintf("the reply is over %d bytes: ask for less, or raise WithMaxReplyBytes", op.maxReplyBytes)}
	case mcp.Malformed:
		e = Error{kind: ErrProtocol, cause: f.Cause, noVerdict: true, transient: errors.Is(f.Cause, io.ErrUnexpectedEOF), Hint: hintNotMCP}
	case mcp.Unanswerable:
		e = Error{kind: ErrProtocol}
	}
	e.HTTPStatus, e.Message = f.Status, f.Message
	return &e
}

// classifyReply goes by reason, status and code, and only then by the words,
// which can be localised but are often all there is.
func (op *operation) classifyReply(f *mcp.Error) Error {
	refused := f.Status/100 != 2
	status := f.Status
	if !refused && f.Code >= 300 {
		status = f.Code
	}

	var e Error
	switch {
	case slices.Contains(f.Reasons, "UserDeniedAction"):
		e = denied
	case slices.Contains(f.Reasons, "AdminPolicyBlock"):
		e = blocked
	case slices.Contains(f.Reasons, "SERVICE_DISABLED"), f.ToolList && status == http.StatusForbidden:
		e = disabled
	case status >= 500, status == http.StatusRequestTimeout, status == statusCancelled:
		e = serverFault
		e.transient = refused // Google says not to repeat a tool that ran.
	case status/100 == 3:
		e = Error{kind: ErrProtocol, noVerdict: true, pervasive: true, Hint: "redirects are not followed; " + hintNotMCP}
	case status == http.StatusUnauthorized:
		e = unauthenticated
	case status == http.StatusTooManyRequests && mentions(f.Message, dailyWords...):
		e = dailyQuota
	case status == http.StatusTooManyRequests:
		e = rateLimited
		e.transient = refused
	case f.Code == rpcInvalidParams:
		e = Error{kind: ErrInvalidArgument}
	case slices.Contains(rpcMisunderstood, f.Code):
		e = Error{kind: ErrProtocol}
	case f.Foreign:
		e = byStatus(status, true)
	case status == f.Status && !refused && (f.Code != 0 || f.Message == ""): // a failure that is not a tool's own
		e = serverFault
	default:
		if e = byWords(f.Message); e.kind == nil || e.noVerdict && status >= 400 {
			e = byStatus(status, false)
		}
	}

	if refused {
		e.cause = &googleapi.Error{Code: f.Status, Message: f.Message, Header: f.Header}
	}
	if e.RetryAfter = retryAfter(f.Header); errors.Is(e.kind, ErrDailyQuota) {
		e.RetryAfter = time.Until(nextPacificMidnight())
	}
	op.advise(&e, f.Message)
	return e
}

const (
	statusCancelled  = 499 // Google's, for a call given up midway
	rpcInvalidParams = -32602
)

// rpcMisunderstood are the codes for a request that was turned away unread.
var rpcMisunderstood = []int{-32700, -32600, -32601, -32020, -32021, -32022}

var (
	denied          = Error{kind: ErrDenied}
	blocked         = Error{kind: ErrPolicyBlocked, Hint: "only a Workspace administrator can allow this"}
	disabled        = Error{kind: ErrServiceDisabled, pervasive: true, Hint: hintDisabled}
	unauthenticated = Error{kind: ErrUnauthenticated, pervasive: true, Hint: hintBadToken}
	rateLimited     = Error{kind: ErrRateLimited, pervasive: true, Hint: "wait a minute; clients of one user should share a Limiter"}
	dailyQuota      = Error{kind: ErrDailyQuota, pervasive: true}
	serverFault     = Error{kind: ErrUnavailable, noVerdict: true}
)

const missingScopeWords = "insufficient authentication scopes"

var dailyWords = []string{"daily free requests", "requests per day"}

// knownWords is searched in order. Faults of the server come before most,
// since it is safer to doubt a write than to deny it.
var knownWords = []struct {
	phrases []string
	means   Error
}{
	{[]string{"user declined"}, denied},
	{[]string{"administrator has blocked"}, blocked},
	{dailyWords, dailyQuota},
	{[]string{"quota exceeded", "rate limit"}, rateLimited},
	{[]string{"internal", "backend", "deadline", "timed out", "timeout", "unavailable", "unknown error", "unexpected error", "cancelled", "aborted"}, serverFault},
	{[]string{"requires user confirmation"}, Error{kind: ErrProtocol}},
	{[]string{"has not been used in project", "it is disabled"}, disabled},
	{[]string{"authentication credential"}, unauthenticated},
	{[]string{missingScopeWords}, Error{kind: ErrPermissionDenied, pervasive: true}},
	{[]string{"precondition check failed", "mail service not enabled"}, Error{kind: ErrPermissionDenied, pervasive: true, Hint: hintNoMailbox}},
	{[]string{"does not have permission", "permission denied"}, Error{kind: ErrPermissionDenied}},
	{[]string{"not found"}, Error{kind: ErrNotFound}},
	{[]string{"raw format is not supported"}, Error{kind: ErrInvalidArgument, Hint: "ask for FormatFullContent"}},
	{[]string{"invalid", "exists or conflicts"}, Error{kind: ErrInvalidArgument}},
}

func byWords(message string) Error {
	if mentions(message, "internal error", "backend error", "deadline exceeded") { // whatever else it says
		return serverFault
	}
	if strings.HasPrefix(message, "Invalid ") { // The rest quotes the caller, and could say anything.
		return Error{kind: ErrInvalidArgument}
	}
	for _, known := range knownWords {
		if mentions(message, known.phrases...) {
			return known.means
		}
	}
	return Error{}
}

func mentions(message string, phrases ...string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(message, p) })
}

func byStatus(status int, foreign bool) Error {
	switch {
	case status == http.StatusForbidden:
		return Error{kind: ErrPermissionDenied}
	case status == http.StatusRequestEntityTooLarge:
		return Error{kind: ErrTooLarge}
	case foreign: // A page that says 404 speaks of the URL, not of the mail.
		return Error{kind: ErrProtocol, Hint: hintNotMCP}
	case status == http.StatusNotFound:
		return Error{kind: ErrNotFound}
	case status == http.StatusBadRequest, status == http.StatusConflict:
		return Error{kind: ErrInvalidArgument}
	}
	return Error{}
}

func retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

func nextPacificMidnight() time.Time {
	pacific, err := time.LoadLocation("America/Los_Angeles")
	if err != nil { // Small containers have no zone data.
		pacific = time.FixedZone("PST", -8*60*60)
	}
	year, month, day := time.Now().In(pacific).Date()
	return time.Date(year, month, day+1, 0, 0, 0, 0, pacific)
}
