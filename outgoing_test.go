package gmailmcp_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
)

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
		"Help: Billing <ann@example.com>":               {ann},
		"Lee, Ann <ann@example.com>":                    {ann},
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
			s, c := scripted(t, payload(`{"raw":"Subject: An empty draft\n\n"}`))
			require.NoError(t, write(c, `"`+field+`":["Bo <bo@example.com>"],"attachments":[{"filename":"a.pdf","content":"AA=="}]`), tool)
			sent := string(s.requests[len(s.requests)-1].Params.Arguments)
			assert.Contains(t, sent, `"`+field+`":["bo@example.com"]`, tool)
			assert.Contains(t, sent, `"mimeType":"application/pdf"`, tool)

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
