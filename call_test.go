package gmailmcp_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestTheRequestOnTheWire(t *testing.T) {
	s := &script{replies: []canned{payload(`{"id":"t1"}`)}}
	c := loopback(t, s, option.WithUserAgent("bot/2"), gmailmcp.WithApplication("Bot", "2.0"), option.WithQuotaProject("billing"))
	assert.Empty(t, s.requests, "NewClient makes no call")
	require.NoError(t, errOf(c.GetThread(t.Context(), &gmailmcp.GetThreadRequest{ThreadID: " t1\n"})))

	got := s.requests[0]
	for name, want := range map[string]string{
		"Authorization": "Bearer " + gmailmcptest.Token, "Content-Type": "application/json", "Accept": "application/json, text/event-stream",
		"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "get_thread", "User-Agent": "bot/2 (gzip)", "X-Goog-User-Project": "billing",
	} {
		assert.Equal(t, want, got.header.Get(name), name)
	}
	assert.JSONEq(t, `{"threadId":"t1","messageFormat":"FULL_CONTENT"}`, string(got.Params.Arguments))
	assert.JSONEq(t, `{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":{"name":"Bot","version":"2.0"},
		"io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}}`, string(got.Params.Meta))
}

func TestFormatAndViewAreAlwaysSent(t *testing.T) {
	box, c := newMailbox(t)
	calls := everyTool(t.Context(), c, seed(box))
	for tool, want := range map[string]string{
		"get_thread": "FULL_CONTENT", "get_message": "FULL_CONTENT", "get_draft": "FULL_CONTENT",
		"list_drafts": "DRAFT_VIEW_FULL", "search_threads": "THREAD_VIEW_MINIMAL",
	} {
		require.NoError(t, calls[tool]())
		assert.Contains(t, string(box.Calls(tool)[0].Arguments), want)
	}
}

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

func TestAFiveMegabyteEventIsRead(t *testing.T) {
	body := strings.Repeat("long line. ", 500_000)
	c := loopback(t, &script{replies: []canned{result(`"structuredContent":{"id":"m1","plaintextBody":"` + body + `"}`).asEvent()}})
	m, err := c.GetMessage(t.Context(), &gmailmcp.GetMessageRequest{MessageID: "m1"})
	require.NoError(t, err)
	assert.Zero(t, strings.Compare(body, m.PlaintextBody))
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

func TestEachMethodCallsItsOwnTool(t *testing.T) {
	box, c := newMailbox(t, allowOnce)
	calls := everyTool(t.Context(), c, seed(box))
	require.Len(t, calls, 30)
	for tool, call := range calls {
		require.NoError(t, call(), tool)
		all := box.Calls()
		assert.Equal(t, tool, all[len(all)-1].Tool)
	}
}

func TestBadArgumentsAreRefusedBeforeAnyRequestNamingTheField(t *testing.T) {
	type (
		send     = gmailmcp.SendMessageRequest
		files    = []gmailmcp.Attachment
		criteria = gmailmcp.FilterCriteria
	)
	box, c := newMailbox(t)
	ctx, bo, half := t.Context(), []string{"bo@example.com"}, make([]byte, 13_000_000)
	sending := func(r send) error { return errOf(c.SendMessage(ctx, &r)) }
	to := func(address string) error { return sending(send{To: []string{address}}) }
	filter := func(cr criteria, add ...string) error {
		return errOf(c.CreateFilter(ctx, &gmailmcp.CreateFilterRequest{Criteria: cr, Action: gmailmcp.FilterAction{AddLabelIDs: add}}))
	}
	for field, errs := range map[string][]error{
		"to": {
			to("me"), to("bo@example.com\r\nBcc: eve@example.com"), to(""), to(`"x@a.example,y"@example.com`), to("Bo Kim, Ann Lee <ann@example.com>"),
			to("a@example.com b@example.com"), to("boss@example.com <eve@example.com>"), to("nobody:;"), to("an\u200bn@example.com"), to("a\xff@example.com"),
			to("李安（ann@example.com）"), to("ann@example.com。"), to("`ann@example.com`"), to("•ann@example.com"), to("ann@example.com?subject=Hi"),
			to("ann@example.com, Bcc: boss@example.com;"), errOf(c.Reply(ctx, &gmailmcp.ReplyRequest{MessageID: "m", Body: "b", To: []string{""}})),
			errOf(c.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: "d", To: []string{" "}})),
			to(strings.Repeat("(", 1<<20)), errOf(c.SendMessage(ctx, nil)), errOf(c.Forward(ctx, &gmailmcp.ForwardRequest{MessageID: "m"})),
		},
		"cc":                      {errOf(c.CreateDraft(ctx, &gmailmcp.CreateDraftRequest{Cc: []string{"me"}}))},
		"bcc":                     {errOf(c.Reply(ctx, &gmailmcp.ReplyRequest{MessageID: "m", Body: "b", Bcc: []string{"me"}}))},
		"subject":                 {sending(send{To: bo, Subject: "a\nb"}), errOf(c.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: "d", Subject: "a\u2028b"}))},
		"body":                    {sending(send{DraftID: "d", Body: "new"}), errOf(c.Reply(ctx, &gmailmcp.ReplyRequest{MessageID: "m"}))},
		"attachments":             {sending(send{To: bo, Attachments: files{{Content: half}, {Content: half}}}), sending(send{DraftID: "d", Attachments: files{contract}})},
		"attachments[1].filename": {sending(send{To: bo, Attachments: files{contract, {Filename: "a\rb", Content: half}}})},
		"attachments[0].mimeType": {sending(send{To: bo, Attachments: files{{MIMEType: "a\nb", Content: half}}})},
		"attachments[0].content":  {errOf(c.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: "d", Attachments: files{{Filename: "keep.pdf"}}}))},
		"threadId":                {errOf(c.GetThread(ctx, nil)), c.TrashThread(ctx, " ")},
		"messageId":               {errOf(c.GetMessage(ctx, nil)), c.LabelMessage(ctx, "", "INBOX")},
		"draftId":                 {errOf(c.GetDraft(ctx, nil)), errOf(c.UpdateDraft(ctx, nil))},
		"messageFormat":           {errOf(c.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: "t", MessageFormat: gmailmcp.FormatRaw}))},
		"pageSize":                {errOf(c.ListFilters(ctx, &gmailmcp.ListFiltersRequest{PageSize: -1}))},
		"labelIds":                {c.LabelThread(ctx, "t"), c.UnlabelMessage(ctx, "m", ""), c.UnlabelThread(ctx, "t", gmailmcp.LabelSpam), c.LabelMessage(ctx, "m", gmailmcp.LabelSent)},
		"addLabelIds":             {errOf(c.UpdateMessageLabels(ctx, &gmailmcp.UpdateMessageLabelsRequest{MessageID: "m"}))},
		"labelOption":             {c.ApplySensitiveThreadLabel(ctx, "t", "INBOX")},
		"displayName":             {errOf(c.CreateLabel(ctx, nil))},
		"labelId":                 {errOf(c.UpdateLabel(ctx, nil))},
		"criteria":                {filter(criteria{}, "TRASH"), filter(criteria{From: " ", ContainWords: []string{""}}, "TRASH")},
		"criteria.query":          {filter(criteria{Query: "a", ContainWords: bo}, "TRASH")},
		"criteria.size":           {filter(criteria{Size: 5}, "TRASH"), filter(criteria{From: "a", SizeComparison: gmailmcp.SizeLarger}, "TRASH")},
		"criteria.from":           {filter(criteria{From: "Ann <ann@example.com>"}, "TRASH")},
		"action.addLabelIds":      {filter(criteria{From: "a"}, "Label_1", "Label_2")},
		"htmlBody": {
			sending(send{To: bo, HTMLBody: `<img src="cid:att00">`, Attachments: files{{Filename: "logo.png", Content: half, Inline: true}}}),
			sending(send{To: bo, HTMLBody: `<img alt="" src="cid:logo.png">`, Attachments: files{{Filename: "logo.png", Content: half, Inline: true}}}),
			sending(send{To: bo, HTMLBody: `<img src="https://example.com/logo.png">`}),
			sending(send{To: bo, HTMLBody: `<img src="data:image/png;base64,AAAA">`}),
			errOf(c.CreateDraft(ctx, &gmailmcp.CreateDraftRequest{HTMLBody: `<td background="https://example.com/a.png">`})),
			sending(send{To: bo, HTMLBody: `<IMG SRC=cid:att0>`, Attachments: files{contract}}), sending(send{To: bo, HTMLBody: `<img src="cid:att0">`}),
		},
		"replyAll": {errOf(c.CreateDraft(ctx, &gmailmcp.CreateDraftRequest{ReplyAll: true}))},
		"action":   {filter(criteria{From: "a"})},
	} {
		for _, err := range errs {
			assertKinds(t, err, gmailmcp.ErrInvalidArgument)
			assert.ErrorContains(t, err, "invalid argument: "+field+" ")
		}
	}
	assert.ErrorContains(t, sending(send{To: bo, Body: "caf\xe9"}), "/body")
	assert.Empty(t, box.Calls())
}

// FuzzReply holds that any reply gives a usable page or an *Error, and that a
// page comes only from a reply with a result in it.
func FuzzReply(f *testing.F) {
	f.Add(payload(`{"threads":[{"id":"a","messages":[{"date":"2026-01-01","subject":"\u00e9"}]}],"resultCountEstimate":"1"}`).body, false, uint16(0))
	f.Add(payload(`{}`).asEvent().body, true, uint16(0))
	f.Add(googleError(400, "UserDeniedAction").body, false, uint16(203))
	for _, shape := range approvalShapes {
		f.Add(shape.body, false, uint16(0))
	}
	f.Fuzz(func(t *testing.T, body string, asStream bool, status uint16) {
		reply := canned{body: body}
		if asStream {
			reply = stream(body)
		}
		reply.status = 200 + int(status%400)
		page, err := newClient(t, inMemory(&script{replies: []canned{reply}}), noRetries).SearchThreads(t.Context(), nil)
		if err == nil {
			assert.Less(t, reply.status, 300)
			assert.Regexp(t, `structuredContent|content|\\u`, body)
			for _, thread := range roundTrip(t, page).Threads {
				assert.NotContains(t, thread.Messages, (*gmailmcp.Message)(nil))
			}
			return
		}
		e := details(t, err)
		assert.NotRegexp(t, `[\x00-\x1f]`, e.Error())
		require.Equal(t, errors.Is(err, gmailmcp.ErrApprovalRequired), e.Approval != nil)
		if e.Approval != nil {
			assert.NotEmpty(t, e.Approval.Options)
			assert.Equal(t, e.Approval.Options, roundTrip(t, e.Approval).Options)
		}
	})
}

func TestARequestOverTheLimitIsNotUploaded(t *testing.T) {
	box, c := newMailbox(t)
	huge := strings.Repeat("x", 65<<20)

	var err error
	spent := allocated(func() { _, err = c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{To: hello.To, Body: huge}) })
	assertKinds(t, err, gmailmcp.ErrInvalidArgument)
	assert.ErrorContains(t, err, "the limit is 25 MB")
	assert.Less(t, spent, uint64(1<<20), "it is not even encoded")

	assertKinds(t, c.TrashThread(t.Context(), huge), gmailmcp.ErrTooLarge)
	assert.Empty(t, box.Calls())
}
