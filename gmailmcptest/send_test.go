package gmailmcptest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestADraftGoesOutUnchanged(t *testing.T) {
	box, c := open(t)
	box.AddDraft(gmailmcp.Draft{ID: "d", ThreadID: "t", ToRecipients: list(bo), PlaintextBody: "Hi"}, pdf)

	sent := must(c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{DraftID: "d"}))
	assert.Equal(t, list(gmailmcp.LabelSent), sent.LabelIDs)
	assert.Equal(t, "t", sent.ThreadID)
	assert.Equal(t, "Hi", box.Sent()[0].PlaintextBody)
	assert.Equal(t, []gmailmcp.Attachment{pdf}, box.Attachments(sent.ID))
	assert.Empty(t, box.Drafts())
}

func TestASentDraftCanBeReadButNeitherSentNorChanged(t *testing.T) {
	box, c := open(t)
	box.AddDraft(gmailmcp.Draft{ID: "d", ToRecipients: list(bo)})
	sent := must(c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{DraftID: "d"}))

	for _, tool := range list("send_message", "update_draft") {
		_, body := post(box, tool, `{"draftId":"d"}`)
		assert.Contains(t, body, "Message not a draft", tool)
	}
	assert.Len(t, box.Sent(), 1)
	draft := must(c.GetDraft(t.Context(), &gmailmcp.GetDraftRequest{DraftID: "d"}))
	assert.Equal(t, sent.ID, draft.MessageID)
	assert.Equal(t, list(gmailmcp.LabelSent), draft.LabelIDs)
}

func TestWhoAReplyGoesTo(t *testing.T) {
	const replyAll = `,"replyAll":true`
	for name, tc := range map[string]struct {
		headers, moreArguments string
		to, cc                 []string
	}{
		"the sender": {
			headers: "From: ann@example.com\nCc: bo@example.com",
			to:      list(ann),
		},
		"Reply-To": {
			headers: "From: ann@example.com\nReply-To: Desk <desk@example.com>, bo@example.com",
			to:      list("desk@example.com", bo),
		},
		"the address given": {
			headers:       "From: ann@example.com\nReply-To: desk@example.com",
			moreArguments: `,"to":["bo@example.com"]`,
			to:            list(bo),
		},
		"the recipients of one's own mail": {
			headers: "From: ME@example.com\nTo: bo@example.com",
			to:      list(bo),
		},
		"everyone once, but not the user": {
			headers:       "From: ann@example.com\nTo: ME@example.com, bo@example.com\nCc: BO@example.com, ann@example.com\nBcc: cy@example.com",
			moreArguments: replyAll,
			to:            list(ann),
			cc:            list(bo),
		},
	} {
		t.Run(name, func(t *testing.T) {
			box := gmailmcptest.NewServer()
			box.AddMessage(gmailmcp.Message{ID: "m", Raw: tc.headers + "\n\nHi"})
			post(box, "reply", `{"messageId":"m","body":"Hi"`+tc.moreArguments+`}`)

			require.Len(t, box.Sent(), 1)
			assert.Equal(t, tc.to, box.Sent()[0].ToRecipients)
			assert.Equal(t, tc.cc, box.Sent()[0].CcRecipients)
		})
	}
}

func TestEachWayOfAnsweringJoinsTheThread(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(fullMessage())
	post(box, "reply", `{"messageId":"m","body":"Hi"}`)
	post(box, "send_message", `{"replyThreadId":"m","to":["bo@example.com"]}`)
	post(box, "send_message", `{"replyToMessageId":"m","to":["bo@example.com"]}`)

	require.Len(t, box.Sent(), 3)
	assert.Equal(t, box.Sent(), box.Thread("m").Messages[1:])
	for _, m := range box.Sent() {
		assert.Equal(t, "Re: Q3 report", m.Subject)
	}
}

func TestAForwardHasTheNoteTheOriginalAndAllFiles(t *testing.T) {
	box, c := open(t)
	original := fullMessage()
	original.Attachments = []gmailmcp.AttachmentMetadata{{Filename: "described.txt"}}
	box.AddMessage(original, pdf)
	added := gmailmcp.Attachment{Filename: "added.txt", Content: []byte("x")}
	must(c.Forward(t.Context(), &gmailmcp.ForwardRequest{MessageID: "m", To: list(bo), ForwardText: "FYI", Attachments: []gmailmcp.Attachment{added}}))

	sent := box.Sent()[0]
	assert.Equal(t, "Fwd: Q3 report", sent.Subject)
	assert.Regexp(t, `(?s)^FYI.*PO-7731`, sent.PlaintextBody)
	assert.Contains(t, sent.HTMLBody, original.HTMLBody)
	var names []string
	for _, a := range sent.Attachments {
		names = append(names, a.Filename)
	}
	assert.Equal(t, list("described.txt", pdf.Filename, added.Filename), names)
}

func TestMailToTheAccountArrivesWithItsSignature(t *testing.T) {
	box := gmailmcptest.NewServer()
	post(box, "send_message", `{"to":["me@example.com"],"body":"Hi","includeSignature":true}`)

	sent := box.Sent()[0]
	assert.Equal(t, "Hi\n\n-- \n"+me, sent.PlaintextBody)
	assert.Equal(t, list(gmailmcp.LabelSent, inbox, unread), sent.LabelIDs)
}
