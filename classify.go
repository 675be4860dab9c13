package gmailmcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"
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

// classifySilence explains an attempt that got no whole reply.
func (op *operation) classifySilence(ctx context.Context, f *mcp.Error) Error {
	cause := f.Cause
	if u, ok := cause.(*url.Error); ok { //nolint:errorlint // Only the outermost is http.Client's own.
		cause = u.Err
	}
	e := Error{kind: ErrUnavailable, cause: cause, transient: true, noVerdict: f.Stage != mcp.NotSent}

	_, fromNetwork := errors.AsType[networkError](cause)
	refresh, fromRefresh := errors.AsType[*oauth2.RetrieveError](cause)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](cause)
	dns, fromDNS := errors.AsType[*net.DNSError](cause)
	switch {
	case ctx.Err() != nil:
		e.kind, e.cause, e.transient, e.pervasive = nil, ctx.Err(), false, true
	case errors.Is(cause, context.DeadlineExceeded):
		e.cause = errors.New("the attempt timed out") // not to be taken for the caller's deadline
	case badCertificate, fromDNS && dns.IsNotFound:
		e.transient, e.pervasive = false, true
	case fromRefresh && refresh.Response != nil && isPassing(refresh.Response.StatusCode):
	case fromRefresh, !op.ownHTTP && !fromNetwork && f.Status == 0 && !isPassingFault(cause):
		return Error{kind: ErrUnauthenticated, cause: cause, pervasive: true, Hint: hintNoToken}
	}
	return e
}

func isPassing(status int) bool { return status >= 500 || status == http.StatusTooManyRequests }

// isPassingFault reports whether a token source may do better next time.
func isPassingFault(err error) bool {
	_, offline := errors.AsType[*url.Error](err)
	var t interface{ Temporary() bool }
	return offline || errors.As(err, &t) && t.Temporary()
}

// classifyReply goes by reason, status and code, and only then by the words,
// which can be localised but are often all there is.
func (op *operation) classifyReply(f *mcp.Error) Error {
	refused := f.Status/100 != 2
	status := f.Status
	if !refused && f.Code > 0 {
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
	case status == http.StatusTooManyRequests:
		if e = byWords(f.Message); !errors.Is(e.kind, ErrDailyQuota) {
			e = rateLimited
			e.transient = refused
		}
	case f.Code < 0:
		e = byRPCCode(f.Code, refused)
	case f.Foreign:
		e = byStatus(status, true)
	default:
		if e = byWords(f.Message); e.kind == nil {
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

const statusCancelled = 499 // Google's, for a call given up midway

var (
	denied          = Error{kind: ErrDenied}
	blocked         = Error{kind: ErrPolicyBlocked, Hint: "only a Workspace administrator can allow this"}
	disabled        = Error{kind: ErrServiceDisabled, pervasive: true, Hint: hintDisabled}
	unauthenticated = Error{kind: ErrUnauthenticated, pervasive: true, Hint: hintBadToken}
	rateLimited     = Error{kind: ErrRateLimited, pervasive: true, Hint: "wait a minute; clients of one user should share a Limiter"}
	serverFault     = Error{kind: ErrUnavailable, noVerdict: true}
)

// knownWords is searched in order. Faults of the server come before the rest,
// since it is safer to doubt a write than to deny it.
var knownWords = []struct {
	phrases []string
	means   Error
}{
	{[]string{"daily free requests", "requests per day"}, Error{kind: ErrDailyQuota, pervasive: true}},
	{[]string{"internal error", "internal server error", "backend error", "deadline exceeded", "deadline_exceeded", "deadline expired", "timed out", "unavailable"}, serverFault},
	{[]string{"quota exceeded", "rate limit"}, rateLimited},
	{[]string{"user declined"}, denied},
	{[]string{"administrator has blocked"}, blocked},
	{[]string{"requires user confirmation"}, Error{kind: ErrProtocol}},
	{[]string{"has not been used in project", "it is disabled"}, disabled},
	{[]string{"authentication credential"}, unauthenticated},
	{[]string{"insufficient authentication scopes"}, Error{kind: ErrPermissionDenied, pervasive: true}},
	{[]string{"precondition check failed", "mail service not enabled"}, Error{kind: ErrPermissionDenied, pervasive: true, Hint: hintNoMailbox}},
	{[]string{"does not have permission", "permission denied"}, Error{kind: ErrPermissionDenied}},
	{[]string{"not found"}, Error{kind: ErrNotFound}},
	{[]string{"raw format is not supported"}, Error{kind: ErrInvalidArgument, Hint: "ask for FormatFullContent"}},
	{[]string{"invalid", "exists or conflicts"}, Error{kind: ErrInvalidArgument}},
}

func byWords(message string) Error {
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

func byRPCCode(code int, refused bool) Error {
	switch code {
	case -32602:
		return Error{kind: ErrInvalidArgument}
	case -32700, -32600, -32601, -32020, -32021, -32022:
		return Error{kind: ErrProtocol}
	}
	if refused {
		return Error{kind: ErrProtocol}
	}
	return serverFault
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
