package gmailmcp_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/googleapi"

	"gmailmcp.example/gmailmcp"
)

func getThread(t *testing.T, reply canned) *gmailmcp.Thread {
	t.Helper()
	_, c := scripted(t, reply)
	thread, err := c.GetThread(t.Context(), &gmailmcp.GetThreadRequest{ThreadID: "t1"})
	require.NoError(t, err)
	return thread
}

func TestEveryEnvelopeGivesTheSameResult(t *testing.T) {
	const object = `{"id":"t1","messages":[{"id":"m1","subject":"Café <b>"}]}`
	both := payload(object)
	for name, reply := range map[string]canned{
		"both copies":           both,
		"structured first":      result(`"structuredContent":` + object + `,` + text(object)),
		"structured alone":      result(`"structuredContent":` + object),
		"text alone":            result(text(object)),
		"null structured":       result(text(object) + `,"structuredContent":null`),
		"text after an image":   result(`"content":[{"type":"image","data":"AA"},{"text":` + quote(object) + `,"type":"text"}]`),
		"text copy is not read": result(text("not JSON") + `,"structuredContent":` + object),
		"id last":               {body: `{"result":{"structuredContent":` + object + `},"id":$ID}`},
		"event":                 both.asEvent(),
		"event, text alone":     result(text(object)).asEvent(),
		"event, unterminated":   stream("\ufeffdata:" + both.body),
		"event, CR alone":       stream(": hi\r\rdata: " + both.body + "\r\r"),
		"event on three lines":  stream("data: {\"id\":$ID,\r\nid: 4\r\ndata: \"result\":\ndata:{\"structuredContent\":" + object + "}}\n\n"),
		"event after others": stream(": ping\n\ndata:\n\ndata: {\"method\":\"notifications/progress\"}\n\ndata: {\"id\":$ID,\"method\":\"ping\"}\n\n" +
			"data: {\"id\":999,\"result\":{\"structuredContent\":{\"id\":7}}}\n\ndata: " + both.body + "\n\ndata: junk\n\n"),
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, &gmailmcp.Thread{ID: "t1", Messages: []*gmailmcp.Message{{ID: "m1", Subject: "Café <b>"}}}, getThread(t, reply))
		})
	}
}

func TestAThreadDecodesWholeAndSurvivesEncodingJSON(t *testing.T) {
	got := getThread(t, payload(`{"id":"t1","messageCount":1,"viewUrl":"u","added":{"later":[1]},"messages":[{
		"id":"m1","threadId":"t1","sender":"Ines@example.com","toRecipients":["a@example.com"],"ccRecipients":["b@example.com"],
		"bccRecipients":["c@example.com"],"addressDisplayNames":[{"displayName":"Núñez, Inés","emailAddress":"Ines@example.com"}],
		"date":"2026-03-09T07:00:01Z","internalDate":"1773039601500","subject":"s","snippet":"it&#39;s","plaintextBody":"p","htmlBody":"\u003cp\u003e",
		"attachmentIds":["f"],"attachments":[{"id":"f","filename":"報告.pdf","mimeType":"application/pdf","partId":"0.1"}],
		"labelIds":["INBOX"],"historyId":"9","originalMessageId":"m0","sizeEstimate":12,"viewUrl":"v","raw":"r"}]}`))
	date := time.Date(2026, 3, 9, 7, 0, 1, 0, time.UTC)
	assert.Equal(t, &gmailmcp.Thread{ID: "t1", MessageCount: 1, ViewURL: "u", Messages: []*gmailmcp.Message{{
		ID: "m1", ThreadID: "t1", Sender: "Ines@example.com",
		ToRecipients: []string{"a@example.com"}, CcRecipients: []string{"b@example.com"}, BccRecipients: []string{"c@example.com"},
		AddressDisplayNames: []gmailmcp.AddressDisplayName{{EmailAddress: "Ines@example.com", DisplayName: "Núñez, Inés"}},
		Date:                date, InternalDate: date.Add(500 * time.Millisecond), Subject: "s", Snippet: "it&#39;s", PlaintextBody: "p", HTMLBody: "<p>",
		AttachmentIDs: []string{"f"}, Attachments: []gmailmcp.AttachmentMetadata{{ID: "f", Filename: "報告.pdf", MIMEType: "application/pdf", PartID: "0.1"}},
		LabelIDs: []string{"INBOX"}, HistoryID: "9", OriginalMessageID: "m0", SizeEstimate: 12, ViewURL: "v", Raw: "r",
	}}}, got)
	assert.Equal(t, got, roundTrip(t, got))
}

func roundTrip[T any](t testing.TB, v *T) *T {
	t.Helper()
	data, err := json.Marshal(v)
	require.NoError(t, err)
	again := new(T)
	require.NoError(t, json.Unmarshal(data, again))
	return again
}

func TestAnOddDateIsUnknownAndCostsNothingElse(t *testing.T) {
	day := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	for date, want := range map[string]time.Time{
		`"2026-03-09"`: day, `"2026-03-09T00:00:00Z"`: day, `"2026-03-09T02:00:00\u002b02:00"`: day, `1773014400000`: day,
		`"last week"`: {}, `""`: {}, `null`: {}, `{"seconds":1}`: {}, `"2026-13-40"`: {}, `"0"`: {}, `"20260309"`: {}, `"999999999999999999"`: {},
	} {
		m := getThread(t, payload(`{"messages":[{"date":`+date+`,"subject":"kept"}]}`)).Messages[0]
		assert.True(t, want.Equal(m.Date), "%s gave %v", date, m.Date)
		assert.Equal(t, "kept", m.Subject)
	}
}

func TestAMessageMayLackDateSenderAndBody(t *testing.T) {
	assert.Equal(t, &gmailmcp.Message{ID: "m1"}, getThread(t, payload(`{"id":"t1","messages":[{"id":"m1"}]}`)).Messages[0])
}

func TestBodiesAreHandedOverAsReceived(t *testing.T) {
	body := "see ?id=24 and =C3=A9 =\r\n&amp; \x00\x07\x1b[2J \u202e \\n \"q\" 😀"
	for _, body := range []string{body, strings.Repeat(body, 500)} {
		m := getThread(t, payload(`{"messages":[{"plaintextBody":`+quote(body)+`,"htmlBody":`+quote("<p>"+body)+`}]}`)).Messages[0]
		assert.Equal(t, body, m.PlaintextBody)
		assert.Equal(t, "<p>"+body, m.HTMLBody)
	}
}

func TestABrokenCharacterCostsOnlyItself(t *testing.T) {
	for _, pad := range []string{"", strings.Repeat("x", 5000)} {
		thread := getThread(t, result(`"structuredContent":{"id":"a","id":"t1","messages":[{"subject":"`+pad+"a\xffb"+`","snippet":"`+pad+`c\ud800d","sender":null}]}`))
		assert.Equal(t, &gmailmcp.Message{Subject: pad + "a\ufffdb", Snippet: pad + "c\ufffdd"}, thread.Messages[0])
	}
}

func TestAFiveMegabyteEventIsRead(t *testing.T) {
	body := strings.Repeat("long line. ", 500_000)
	c := loopback(t, &script{replies: []canned{result(`"structuredContent":{"id":"m1","plaintextBody":"` + body + `"}`).asEvent()}})
	m, err := c.GetMessage(t.Context(), &gmailmcp.GetMessageRequest{MessageID: "m1"})
	require.NoError(t, err)
	assert.Zero(t, strings.Compare(body, m.PlaintextBody))
}

func TestTheEstimateIsNotACount(t *testing.T) {
	for _, estimate := range []string{`"201"`, `201`} {
		_, c := scripted(t, payload(`{"resultCountEstimate":`+estimate+`,"threads":[{"id":"a"},{"id":"b"},{"id":"c"}]}`))
		page, err := c.SearchThreads(t.Context(), nil)
		require.NoError(t, err)
		assert.EqualValues(t, 201, page.ResultCountEstimate)
		assert.Equal(t, page, roundTrip(t, page))

		threads, err := collect(c.Threads(t.Context(), nil))
		require.NoError(t, err)
		assert.Len(t, threads, 3)
	}
}

func TestUnknownEnumValuesAreKept(t *testing.T) {
	_, c := scripted(t, payload(`{"labels":[{"labelId":"Label_1","labelType":"SHARED"}]}`).asEvent())
	labels, err := c.ListLabels(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []*gmailmcp.Label{{LabelID: "Label_1", LabelType: "SHARED"}}, labels)
}

func TestWhole(t *testing.T) {
	for _, tc := range []struct {
		count, messages int
		want            bool
	}{{7, 5, false}, {5, 5, true}, {1, 1, true}, {0, 0, false}, {0, 5, false}, {0, 2, true}, {0, 9, true}} {
		assert.Equal(t, tc.want, (&gmailmcp.Thread{MessageCount: tc.count, Messages: make([]*gmailmcp.Message, tc.messages)}).Whole(), "%+v", tc)
	}
}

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
	assertKinds(t, err)
	assert.ErrorContains(t, err, "Something new")
	assert.Less(t, len(err.Error()), 2100)
}

func TestAnErrorStatusIsAGoogleAPIError(t *testing.T) {
	_, c := scripted(t, toolError(403, "no"))
	var apiErr *googleapi.Error
	require.ErrorAs(t, errOf(c.ListLabels(t.Context())), &apiErr)
	assert.Equal(t, http.StatusForbidden, apiErr.Code)
}

var nonsense = map[string]canned{
	"empty body":            {},
	"no content":            {status: 204},
	"empty object":          {body: `{}`},
	"null":                  {body: `null`},
	"array":                 {body: `[]`},
	"sign-in page":          {contentType: "text/html", body: "<html><title>Hotel Wi-Fi</title>"},
	"another call's id":     {body: `{"id":999,"result":{"structuredContent":{}}}`},
	"another call's error":  {body: `{"id":999,"result":{"isError":true}}`},
	"no id":                 {body: `{"result":{"structuredContent":{}}}`},
	"a notification":        {body: `{"method":"ping"}`},
	"no result":             {body: `{"id":$ID}`},
	"null result":           {body: `{"id":$ID,"result":null}`},
	"empty result":          result(``),
	"no content blocks":     result(`"content":[]`),
	"prose":                 result(text("I found no mail.")),
	"null as text":          result(text("null")),
	"payload is a list":     result(`"structuredContent":[]`),
	"unknown resultType":    result(`"resultType":"later","structuredContent":{}`),
	"cut short":             {body: `{"id":$ID,"result":{"structuredContent":{}`},
	"trailing rubbish":      {body: payload(`{}`).body + "x"},
	"deep nesting":          payload(`{"x":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + `}`),
	"empty stream":          stream(""),
	"stream for another id": stream("data: {\"id\":999,\"result\":{\"structuredContent\":{}}}\n\n"),
	"redirect":              {status: 302, header: http.Header{"Location": {"/elsewhere"}}},
}

func TestNonsenseIsNeverAnEmptyListing(t *testing.T) {
	for name, reply := range nonsense {
		bubble(t, name, func(t *testing.T) {
			_, c := scripted(t, reply)
			assertKinds(t, errOf(collect(c.Threads(t.Context(), nil))), gmailmcp.ErrProtocol)
			assertKinds(t, errOf(c.ListTools(t.Context())), gmailmcp.ErrProtocol)
			assertKinds(t, c.CallTool(t.Context(), "list_labels", nil, nil), gmailmcp.ErrProtocol)
		})
	}
}

func TestNonsenseLeavesASendInDoubt(t *testing.T) {
	for name, reply := range nonsense {
		bubble(t, name, func(t *testing.T) {
			s, c := scripted(t, reply)
			assertKinds(t, errOf(c.SendMessage(t.Context(), hello)), gmailmcp.ErrOutcomeUnknown, gmailmcp.ErrProtocol)
			assert.Len(t, s.requests, 1)
		})
	}
}

func TestAResultWithNothingUsableIsAnError(t *testing.T) {
	for tool, object := range map[string]string{
		"get_thread": `{}`, "get_message": `{}`, "get_draft": `{}`, "search_threads": `{"threads":[{"id":"a","messages":[null]}]}`,
		"list_drafts": `{"drafts":[null]}`, "list_labels": `{"labels":[null]}`, "list_filters": `{"filters":"none"}`,
	} {
		_, c := scripted(t, payload(object))
		assertKinds(t, everyTool(t.Context(), c, seeded{"t", "m", "d", "l"})[tool](), gmailmcp.ErrProtocol)
	}
}
