package gmailmcp_test

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestEachMethodCallsItsOwnTool(t *testing.T) {
	box, c := newMailbox(t)
	calls := everyTool(t.Context(), c, seed(box))
	require.Len(t, calls, 30)
	for tool, call := range calls {
		require.NoError(t, call(), tool)
		all := box.Calls()
		assert.Equal(t, tool, all[len(all)-1].Tool)
	}
}

func TestAReadOnlyClientSendsNoWrite(t *testing.T) {
	box, c := newMailbox(t, gmailmcp.WithReadOnly())
	for tool, call := range everyTool(t.Context(), c, seed(box)) {
		if !slices.Contains(readTools, tool) {
			assertKinds(t, call(), gmailmcp.ErrReadOnly)
			assertKinds(t, c.CallTool(t.Context(), tool, nil, nil), gmailmcp.ErrReadOnly)
		}
	}
	assertKinds(t, c.CallTool(t.Context(), "delete_everything", nil, nil), gmailmcp.ErrReadOnly)
	assert.Empty(t, box.Calls())

	assertKinds(t, errOf(c.EnsureLabel(t.Context(), "New")), gmailmcp.ErrReadOnly)
	assert.Equal(t, box.Calls("list_labels"), box.Calls())
}

func TestRecipientsAreSentAsBareAddresses(t *testing.T) {
	const ann, bo = "ann@example.com", "bo@example.com"
	for written, want := range map[string][]string{
		`"Lee, Ann" <ann@example.com>, bo@example.com`:  {ann, bo},
		"  Ann Lee <ann@example.com> ,bo@example.com, ": {ann, bo},
		"Ann <ann@example.com>; Bo <bo@example.com>;":   {ann, bo},
		"team: ann@example.com, bo@example.com;":        {ann, bo},
		"李安 <ann@example.com>，bo@example.com":           {ann, bo},
		"“Lee, Ann” <ann@example.com>；bo@example.com":   {ann, bo},
		"\u202aann@example.com\u202c\u00a0":             {ann},
		"=?windows-1252?Q?Ren=E9e?= <ann@example.com>":  {ann},
		"ann@example.com <ann@example.com>":             {ann},
		"Ann J. Lee <ann@example.com>":                  {ann},
		"'ann@example.com'; ‘bo@example.com’":           {ann, bo},
		"李安＜ann@example.com＞":                           {ann},
		"楽天＠市場［営業］：＜本店＞ <ann@example.com>":              {ann},
		`"Smith, CC: Sales" <ann@example.com>`:          {ann},
		"a@col·legi.example":                            {"a@col·legi.example"},
		"ann@example.com (Ann)":                         {ann},
		"O'Neil+tag@Example.com":                        {"O'Neil+tag@Example.com"},
	} {
		box, c := newMailbox(t)
		req := &gmailmcp.SendMessageRequest{To: []string{written, " "}, Bcc: []string{written}}
		require.NoError(t, errOf(c.SendMessage(t.Context(), req)), written)
		require.NoError(t, c.CallTool(t.Context(), "send_message", req, nil), written)
		for _, sent := range box.Sent() {
			assert.Equal(t, want, sent.ToRecipients, written)
			assert.Equal(t, want, sent.BccRecipients, written)
		}
		assert.Equal(t, []string{written, " "}, req.To, "the caller's request is not changed")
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
			to("me"), to("bo@example.com\r\nBcc: eve@example.com"), to(""), to(`"x@a.example,y"@example.com`), to("Lee, Ann <ann@example.com>"),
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
			sending(send{To: bo, HTMLBody: `<img alt="" src="cid:logo.png">`, Attachments: files{{Filename: "logo.png", Content: half, Inline: true}}}),
			sending(send{To: bo, HTMLBody: `<IMG SRC=cid:att0>`, Attachments: files{contract}}), sending(send{To: bo, HTMLBody: `<img src="cid:att0">`}),
		},
		"action": {filter(criteria{From: "a"})},
	} {
		for _, err := range errs {
			assertKinds(t, err, gmailmcp.ErrInvalidArgument)
			assert.ErrorContains(t, err, "invalid argument: "+field+" ")
		}
	}
	assert.ErrorContains(t, sending(send{To: bo, Body: "caf\xe9"}), "/body")
	assert.Empty(t, box.Calls())
}

func TestMailArrivesAsWritten(t *testing.T) {
	box, c := newMailbox(t)
	req := &gmailmcp.SendMessageRequest{To: hello.To, Subject: "季度报告：请审阅 <终稿>", Body: "a\r\n=C3=A9 \x00", Attachments: []gmailmcp.Attachment{
		{Filename: "報告.PDF", Content: []byte{0, 0xff, 0xfb}}, {Filename: "page.html", Content: []byte("x")},
		{Filename: "a.png", MIMEType: "text/csv", Content: []byte("y"), Inline: true}, {Filename: "no type", Content: []byte("z")},
	}}
	sent, err := c.SendMessage(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, []string{req.Subject, req.Body}, []string{box.Sent()[0].Subject, box.Sent()[0].PlaintextBody})
	assert.Empty(t, req.Attachments[0].MIMEType, "the caller's request is not changed")

	for i, mimeType := range []string{"application/pdf", "text/html", "text/csv", "application/octet-stream"} {
		req.Attachments[i].MIMEType = mimeType
	}
	assert.Equal(t, req.Attachments, box.Attachments(sent.ID))
}

func TestAnExplicitFalseReachesTheWire(t *testing.T) {
	for toggle, want := range map[gmailmcp.Toggle]string{0: ``, gmailmcp.On: `,"autoCreateParentLabels":true`, gmailmcp.Off: `,"autoCreateParentLabels":false`} {
		box, c := newMailbox(t)
		req := &gmailmcp.CreateLabelRequest{DisplayName: "A/B", AutoCreateParentLabels: toggle}
		require.NoError(t, errOf(c.CreateLabel(t.Context(), req)))
		assert.JSONEq(t, `{"displayName":"A/B"`+want+`}`, string(box.Calls()[0].Arguments))
		assert.Equal(t, toggle == gmailmcp.Off, errOf(c.LabelByName(t.Context(), "A")) != nil)
		assert.Equal(t, req, roundTrip(t, req))
		assert.Equal(t, &toggle, roundTrip(t, &toggle))
	}
}

func TestLabelsAreFoundByNameInAnyCase(t *testing.T) {
	box, c := newMailbox(t)
	id := box.AddLabel("Clients/Café")
	for _, find := range []func(string) (*gmailmcp.Label, error){
		func(name string) (*gmailmcp.Label, error) { return c.LabelByName(t.Context(), name) },
		func(name string) (*gmailmcp.Label, error) { return c.EnsureLabel(t.Context(), name) },
	} {
		label, err := find(" clients/CAFÉ")
		require.NoError(t, err)
		assert.Equal(t, id, label.LabelID)
		assert.ErrorContains(t, errOf(find(id)), "is the id of the label")
	}
	assertKinds(t, errOf(c.LabelByName(t.Context(), "Clients")), gmailmcp.ErrNotFound)
	assert.Empty(t, box.Calls("create_label"))
}

func TestEnsureLabelSurvivesARaceAndALostReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t)
		box.SetLatency(time.Second) // so that all look before any creates
		box.FailNext("create_label", gmailmcptest.LostReply())
		var wg sync.WaitGroup
		for _, name := range []string{"Work", "work", "WORK"} {
			wg.Go(func() {
				if label, err := c.EnsureLabel(t.Context(), name); assert.NoError(t, err) {
					assert.Equal(t, box.AddLabel("Work"), label.LabelID)
				}
			})
		}
		wg.Wait()
		assert.Len(t, box.Calls("create_label"), 3)

		box.FailNext("create_label", gmailmcptest.ToolError(403, "no"))
		assertKinds(t, errOf(c.EnsureLabel(t.Context(), "Other")), gmailmcp.ErrPermissionDenied)
	})
}

func TestAMixUpOfIDsGetsAHint(t *testing.T) {
	box, c := newMailbox(t)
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

// Each tool that writes a mail is filled from the same JSON, less what it lacks.
func TestEveryWayToWriteAMailIsCheckedAndCleanedAlike(t *testing.T) {
	for tool, write := range map[string]func(c *gmailmcp.Client, fields string) error{
		"send_message": writer(t, (*gmailmcp.Client).SendMessage, ""),
		"reply":        writer(t, (*gmailmcp.Client).Reply, ""),
		"forward":      writer(t, (*gmailmcp.Client).Forward, ""),
		"create_draft": writer(t, (*gmailmcp.Client).CreateDraft, ""),
		"update_draft": writer(t, (*gmailmcp.Client).UpdateDraft, `,"draftId":"d"`),
	} {
		for _, field := range []string{"to", "cc", "bcc"} {
			s, c := scripted(t, payload(`{}`))
			require.NoError(t, write(c, `"`+field+`":["Bo <bo@example.com>"],"attachments":[{"filename":"a.pdf","content":"AA=="}]`), tool)
			assert.Contains(t, string(s.requests[0].Params.Arguments), `"`+field+`":["bo@example.com"]`, tool)
			assert.Contains(t, string(s.requests[0].Params.Arguments), `"mimeType":"application/pdf"`, tool)

			assert.ErrorContains(t, write(c, `"`+field+`":["me"]`), field+` has "me"`, tool)
			assert.ErrorContains(t, write(c, `"`+field+`":["bo@example.com"],"attachments":[{}]`), "content is empty", tool)
		}
	}
}

func writer[R, T any](t *testing.T, method func(*gmailmcp.Client, context.Context, *R) (T, error), extra string) func(*gmailmcp.Client, string) error {
	return func(c *gmailmcp.Client, fields string) error {
		req := new(R)
		require.NoError(t, json.Unmarshal([]byte(`{"messageId":"m","body":"b",`+fields+extra+`}`), req))
		return errOf(method(c, t.Context(), req))
	}
}

func TestADraftIDRulesOutEveryOtherField(t *testing.T) {
	_, c := newMailbox(t)
	for field := range reflect.TypeFor[gmailmcp.SendMessageRequest]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := map[string]string{"string": `"x"`, "bool": `true`, "[]string": `["x"]`, "[]gmailmcp.Attachment": `[{}]`}[field.Type.String()]
		if name != "draftId" {
			assert.ErrorContains(t, c.CallTool(t.Context(), "send_message", json.RawMessage(`{"draftId":"d","`+name+`":`+value+`}`), nil), name+" would be ignored")
		}
	}
}

func TestEnsureLabelNeverReturnsALabelWithoutAnID(t *testing.T) {
	_, c := scripted(t, payload(`{}`))
	assertKinds(t, errOf(c.EnsureLabel(t.Context(), "Work")), gmailmcp.ErrOutcomeUnknown)
}
