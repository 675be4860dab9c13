package gmailmcp_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/googleapi"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func googleError(code int, reason string) canned {
	status, _ := json.Marshal(map[string]any{"code": code, "message": "Aktion abgebrochen", "details": []any{map[string]string{"reason": reason}}})
	return result(`"isError":true,"_meta":{"google.com/error":` + string(status) + `}`)
}

var (
	toolList  = result(`"tools":[{"name":"get_thread","description":"DUMPED","inputSchema":{}}]`)
	errorPage = canned{status: 502, contentType: "text/html", body: "<!DOCTYPE html>\n<title>Error 502\n(Server Error)</title><p>DUMPED"}
)

func TestEachFailureHasItsKind(t *testing.T) {
	for name, tc := range map[string]struct {
		reply canned
		kind  error
		says  string
	}{
		"no token":              {toolError(401, "Request is missing required authentication credential."), gmailmcp.ErrUnauthenticated, "missing required"},
		"bad token":             {toolError(401, "nein"), gmailmcp.ErrUnauthenticated, "AI-powered agent"},
		"tool list with 401":    {toolList.withStatus(401), gmailmcp.ErrUnauthenticated, "sign in again"},
		"tool list with 403":    {toolList.withStatus(403), gmailmcp.ErrServiceDisabled, "gmailmcp.googleapis.com"},
		"service disabled":      {toolError(403, "Gmail MCP API has not been used in project 1 before. See https://x.example/?project=1"), gmailmcp.ErrServiceDisabled, "https://x.example/?project=1"},
		"disabled, by reason":   {canned{status: 403, body: `{"error":{"code":403,"message":"aus","details":[{"reason":"SERVICE_DISABLED"}]}}`}, gmailmcp.ErrServiceDisabled, "aus"},
		"missing scope":         {toolError(403, "Request had insufficient authentication scopes."), gmailmcp.ErrPermissionDenied, "auth/gmail.readonly or gmail.modify"},
		"no permission at 200":  {toolError(200, "The caller does not have permission"), gmailmcp.ErrPermissionDenied, "does not have"},
		"other 403":             {toolError(403, "verboten"), gmailmcp.ErrPermissionDenied, "HTTP 403: verboten"},
		"no mailbox":            {toolError(200, "Precondition check failed."), gmailmcp.ErrPermissionDenied, "no Gmail mailbox"},
		"not found":             {toolError(200, "Requested entity was not found."), gmailmcp.ErrNotFound, "entity"},
		"not found, by code":    {googleError(404, ""), gmailmcp.ErrNotFound, "Aktion"},
		"404 page":              {canned{status: 404, body: "<title>Not Found</title>"}, gmailmcp.ErrProtocol, "endpoint's URL"},
		"unknown argument":      {toolError(400, `Invalid JSON payload received. Unknown name "max"`), gmailmcp.ErrInvalidArgument, `"max"`},
		"other 400":             {toolError(400, "falsch"), gmailmcp.ErrInvalidArgument, "falsch"},
		"bad id":                {toolError(200, "APPLICATION_ERROR;Invalid id value [id=r1]"), gmailmcp.ErrInvalidArgument, "id=r1"},
		"raw refused":           {toolError(200, "RAW format is not supported for this one"), gmailmcp.ErrInvalidArgument, "FormatFullContent"},
		"bad params":            {rpcError(200, -32602, "no such tool"), gmailmcp.ErrInvalidArgument, "no such tool"},
		"data of any shape":     {canned{body: `{"id":$ID,"error":{"code":-32602,"message":"bad","data":"x"}}`}, gmailmcp.ErrInvalidArgument, "bad"},
		"status before words":   {toolError(403, "This feature is unavailable"), gmailmcp.ErrPermissionDenied, "feature"},
		"scope as an RPC error": {rpcError(403, -32000, "insufficient authentication scopes"), gmailmcp.ErrPermissionDenied, "sign in again"},
		"echoed words":          {toolError(200, "Invalid label: Requests per day"), gmailmcp.ErrInvalidArgument, "label"},
		"header mismatch":       {rpcError(400, -32020, "Header mismatch"), gmailmcp.ErrProtocol, "Header mismatch"},
		"no capability":         {rpcError(200, -32021, "needs elicitation"), gmailmcp.ErrProtocol, "needs elicitation"},
		"no capability, text":   {toolError(200, "This action requires user confirmation."), gmailmcp.ErrProtocol, "confirmation"},
		"wrong version":         {rpcError(400, -32022, "Unsupported"), gmailmcp.ErrProtocol, "2030-01-01"},
		"internal RPC error":    {rpcError(200, -32603, "oops"), gmailmcp.ErrUnavailable, "oops"},
		"denied, by reason":     {googleError(400, "UserDeniedAction"), gmailmcp.ErrDenied, "Aktion"},
		"denied, by words":      {toolError(200, "The user declined."), gmailmcp.ErrDenied, "declined"},
		"blocked, by reason":    {googleError(400, "AdminPolicyBlock"), gmailmcp.ErrPolicyBlocked, "administrator"},
		"blocked, by words":     {toolError(200, "Your administrator has blocked agents."), gmailmcp.ErrPolicyBlocked, "blocked agents"},
		"per minute":            {toolError(429, "Quota exceeded: 'Units per minute per user'"), gmailmcp.ErrRateLimited, "per minute"},
		"daily":                 {toolError(429, "Quota exceeded: 'Daily Free Requests'"), gmailmcp.ErrDailyQuota, "midnight Pacific"},
		"request too large":     {canned{status: 413, body: "big"}, gmailmcp.ErrTooLarge, "big"},
		"HTML 502":              {errorPage, gmailmcp.ErrUnavailable, "HTTP 502: Error 502 (Server Error)"},
		"success body at 500":   {payload(`{}`).withStatus(500), gmailmcp.ErrUnavailable, "HTTP 500"},
		"error in a stream":     {toolError(200, "not found").asEvent(), gmailmcp.ErrNotFound, "not found"},
		"isError last":          {result(`"structuredContent":{},` + text("not found") + `,"isError":true`), gmailmcp.ErrNotFound, "not found"},
		"isError, odd payload":  {result(`"structuredContent":{"threads":3},` + text("not found") + `,"isError":true`), gmailmcp.ErrNotFound, "not found"},
		"escape sequence":       {toolError(200, "not found\x1b[2J\nok"), gmailmcp.ErrNotFound, `not found\x1b[2J\nok`},
	} {
		bubble(t, name, func(t *testing.T) {
			_, c := scripted(t, tc.reply)
			page, err := c.SearchThreads(t.Context(), nil)
			assert.Nil(t, page)
			assertKinds(t, err, tc.kind)
			assert.ErrorContains(t, err, tc.says)
			assert.NotContains(t, err.Error(), "DUMPED")
			assert.Equal(t, "search_threads", details(t, err).Tool)
			assert.Equal(t, max(200, tc.reply.status), details(t, err).HTTPStatus)
		})
	}
}

func TestAnUnfamiliarToolErrorKeepsItsWords(t *testing.T) {
	_, c := scripted(t, toolError(200, "Something new "+strings.Repeat("é", 5000)))
	_, err := c.SendMessage(t.Context(), hello)
	assertKinds(t, err, gmailmcp.ErrOutcomeUnknown)
	assert.ErrorContains(t, err, "Something new")
	assert.Less(t, len(err.Error()), 2300)
}

func TestAnErrorStatusIsAGoogleAPIError(t *testing.T) {
	_, c := scripted(t, toolError(403, "no"))
	var apiErr *googleapi.Error
	require.ErrorAs(t, errOf(c.ListLabels(t.Context())), &apiErr)
	assert.Equal(t, http.StatusForbidden, apiErr.Code)
}

func TestAServersOwnFaultLeavesAWriteInDoubt(t *testing.T) {
	for _, reply := range []canned{
		toolError(200, "Internal error encountered."), googleError(504, ""), rpcError(200, -32603, ""),
		rpcError(200, -32000, "x"), rpcError(200, 13, "x"), toolError(499, ""), toolError(200, ""), toolError(200, "Unknown Error."),
		toolError(200, "Internal error: rate limit of backend"), toolError(200, "Invalid response: deadline exceeded"), toolError(200, "APPLICATION_ERROR;x;INTERNAL"),
	} {
		s, c := scripted(t, reply)
		assertKinds(t, errOf(c.SendMessage(t.Context(), hello)), gmailmcp.ErrOutcomeUnknown)
		assert.Len(t, s.requests, 1)
	}
}

func TestAMixUpOfIDsGetsAHint(t *testing.T) {
	box, c := newMailbox(t, allowOnce)
	ctx, s := t.Context(), seed(box)
	for hint, errs := range map[string][]error{
		`"Work" looks like a label's name`: {
			c.LabelThread(ctx, s.thread, gmailmcp.LabelStarred, "Work"),
			c.CallTool(ctx, "update_message_labels", json.RawMessage(`{"messageId":"`+s.message+`","removeLabelIds":["Work"]}`), nil),
			errOf(c.UpdateLabel(ctx, &gmailmcp.UpdateLabelRequest{LabelID: "Work"})),
		},
		"draft id where a message id belongs":   {c.TrashMessage(ctx, s.draft), errOf(c.GetMessage(ctx, &gmailmcp.GetMessageRequest{MessageID: s.draft}))},
		`"Timed out" looks like a label's name`: {c.LabelThread(ctx, s.thread, "Timed out")},
		"methods of their own":                  {c.LabelThread(ctx, s.thread, gmailmcp.LabelTrash)},
		"not its MessageID":                     {errOf(c.SendMessage(ctx, &gmailmcp.SendMessageRequest{DraftID: box.Drafts()[0].MessageID}))},
	} {
		for _, err := range errs {
			assert.Contains(t, details(t, err).Hint, hint)
		}
	}
	assert.Empty(t, details(t, c.LabelThread(ctx, "gone", s.label)).Hint)
}

func TestATestCanBuildAnError(t *testing.T) {
	err := error(&gmailmcp.Error{Kind: gmailmcp.ErrNotFound, Err: io.EOF})
	assertKinds(t, err, gmailmcp.ErrNotFound)
	assert.ErrorIs(t, err, io.EOF)
	assert.EqualError(t, err, "gmailmcp: not found: EOF")
}

func TestAMissingScopeHasAKindOfItsOwn(t *testing.T) {
	box, c := newMailbox(t)
	box.GrantScopes(gmailmcp.ScopeReadonly)
	_, err := c.SendMessage(t.Context(), hello)
	assert.ErrorIs(t, err, gmailmcp.ErrMissingScope)
	assertKinds(t, err, gmailmcp.ErrPermissionDenied)

	box.FailNext("", gmailmcptest.ToolError(403, "The caller does not have permission"))
	assert.NotErrorIs(t, errOf(c.ListLabels(t.Context())), gmailmcp.ErrMissingScope)
}

// faultsAfterASend prove nothing, whatever they say.
var faultsAfterASend = map[string]gmailmcptest.Fault{
	"a proxy's 429":       gmailmcptest.ErrorPage(429).AfterRunning(),
	"a proxy's 403":       gmailmcptest.ErrorPage(403).AfterRunning(),
	"a proxy's 401":       gmailmcptest.ErrorPage(401).AfterRunning(),
	"a proxy's 400":       gmailmcptest.ErrorPage(400).AfterRunning(),
	"a proxy's 413":       gmailmcptest.ErrorPage(413).AfterRunning(),
	"vague words":         gmailmcptest.ToolError(200, "Something went wrong. Please try again.").AfterRunning(),
	"German":              gmailmcptest.ToolError(200, "Interner Fehler.").AfterRunning(),
	"invalid, of a reply": gmailmcptest.ToolError(200, "Invalid response from upstream").AfterRunning(),
	"not found, later":    gmailmcptest.ToolError(200, "Sent, but the label was not found").AfterRunning(),
	"a backend's limit":   gmailmcptest.ToolError(200, "Reading it back hit a rate limit").AfterRunning(),
	"a quoted refusal":    gmailmcptest.ToolError(200, "After sending: Requested entity was not found.").AfterRunning(),
	"a 404 in odd words":  gmailmcptest.ToolError(404, "Interner Fehler.").AfterRunning(),
	"an unknown status":   gmailmcptest.ToolError(418, "?").AfterRunning(),
}

func TestASendIsDeniedOnlyOnProof(t *testing.T) {
	for name, fault := range faultsAfterASend {
		bubble(t, name, func(t *testing.T) {
			box, c := newMailbox(t)
			box.FailNext("send_message", repeated(fault, 8)...)
			_, err := c.SendMessage(t.Context(), hello)
			assert.ErrorIs(t, err, gmailmcp.ErrOutcomeUnknown)
			assert.NotErrorIs(t, err, gmailmcp.ErrRateLimited, "that would invite a second send")
			assert.Len(t, box.Sent(), 1)
		})
	}
}

func TestAProxysJSONIsNotTheEndpointsRefusal(t *testing.T) {
	for _, body := range []string{
		`{"error":{"code":429,"message":"Quota exceeded"}}`,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"gateway: slow down"}}`,
	} {
		synctest.Test(t, func(t *testing.T) {
			s, c := scripted(t, canned{status: 429, body: body})
			assertKinds(t, errOf(c.SendMessage(t.Context(), hello)), gmailmcp.ErrOutcomeUnknown)
			assert.Len(t, s.requests, 1)
		})
	}
}

func TestAKnownRefusalMeansThatASendDidNotRun(t *testing.T) {
	for words, kind := range map[string]error{
		"Requested entity was not found.":                                       gmailmcp.ErrNotFound,
		"At least one recipient (To, Cc, or Bcc) must be specified":             gmailmcp.ErrInvalidArgument,
		"Message not a draft":                                                   gmailmcp.ErrInvalidArgument,
		"Invalid email address. Give a bare one.":                               gmailmcp.ErrInvalidArgument,
		"APPLICATION_ERROR;a.b/C.D;Invalid id value [id=r1]":                    gmailmcp.ErrInvalidArgument,
		"Action canceled. The user declined it.":                                gmailmcp.ErrDenied,
		"Action could not be completed. Your administrator has blocked it.":     gmailmcp.ErrPolicyBlocked,
		"User-rate limit exceeded. Retry after 2000-01-01T03:00:00.000Z (Mail)": gmailmcp.ErrRateLimited,
		"Too many concurrent requests for user":                                 gmailmcp.ErrRateLimited,
		"Resource has been exhausted (e.g. check quota).":                       gmailmcp.ErrRateLimited,
	} {
		s, c := scripted(t, toolError(200, words))
		assertKinds(t, errOf(c.SendMessage(t.Context(), hello)), kind)
		assert.Len(t, s.requests, 1, words)
	}
}

func TestGmailsOwnLimitSaysWhenToComeBack(t *testing.T) {
	bubble(t, "soon", func(t *testing.T) { // The clock starts at the beginning of 2000.
		_, c := scripted(t, toolError(429, "User-rate limit exceeded.  Retry after 2000-01-01T00:02:00.000Z"), payload(`{}`))
		took := timed(func() { require.NoError(t, errOf(c.SendMessage(t.Context(), hello))) })
		assert.InDelta(t, 120.5, took.Seconds(), 0.5)
	})
	for _, status := range []int{200, 403, 429} {
		bubble(t, fmt.Sprint("in hours, with status ", status), func(t *testing.T) {
			s, c := scripted(t, toolError(status, "User-rate limit exceeded. Retry after 2000-01-01T03:00:00Z"))
			_, err := c.SendMessage(t.Context(), hello)
			assertKinds(t, err, gmailmcp.ErrRateLimited)
			assert.Equal(t, 3*time.Hour, details(t, err).RetryAfter)
			assert.Len(t, s.requests, 1)
		})
	}
}
