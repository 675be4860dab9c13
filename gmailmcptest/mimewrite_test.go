package gmailmcptest_test

import (
	"encoding/base64"
	"net/mail"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func rawOf(t *testing.T, box *gmailmcptest.Server, id string) string {
	t.Helper()
	m := callTool[struct{ Raw string }](t, box, "get_message", `{"messageId":`+quote(id)+`,"messageFormat":"RAW"}`)
	return string(must(base64.URLEncoding.DecodeString(m.Raw)))
}

func TestAMadeUpSourceReadsBackAsTheSameMail(t *testing.T) {
	box := gmailmcptest.NewServer()
	given := fullMessage()
	given.PlaintextBody += "\n--=_alternative\n" + strings.Repeat("long ", 100)
	box.AddMessage(given)

	m := addEML(t, gmailmcptest.NewServer(), rawOf(t, box, "m"))
	assert.Equal(t, given.Sender, m.Sender)
	assert.Equal(t, given.AddressDisplayNames, m.AddressDisplayNames)
	assert.Equal(t, given.ToRecipients, m.ToRecipients)
	assert.Equal(t, given.CcRecipients, m.CcRecipients)
	assert.Equal(t, given.Date, m.Date)
	assert.Equal(t, given.Subject, m.Subject)
	assert.Equal(t, given.PlaintextBody, m.PlaintextBody)
	assert.Equal(t, given.HTMLBody, m.HTMLBody)
}

func TestTheClientDecodesTheSourceThatIsServed(t *testing.T) {
	box, c := open(t)
	box.AddMessage(fullMessage())
	box.AddDraft(gmailmcp.Draft{ID: "d", Subject: "Note"})

	m := must(c.GetMessage(t.Context(), &gmailmcp.GetMessageRequest{MessageID: "m", MessageFormat: gmailmcp.FormatRaw}))
	assert.Equal(t, "Q3 report", must(m.MIME()).Header.Get("Subject"))
	draft := must(c.GetDraft(t.Context(), &gmailmcp.GetDraftRequest{DraftID: "d", MessageFormat: gmailmcp.FormatRaw}))
	assert.Equal(t, "Note", must(draft.MIME()).Header.Get("Subject"))
}

func TestAFieldCannotAddAHeader(t *testing.T) {
	const injected = "x\r\nReply-To: thief@example.net"
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{ID: "m", Sender: ann, Subject: injected, AddressDisplayNames: []gmailmcp.AddressDisplayName{{EmailAddress: ann, DisplayName: injected}}})

	parsed := must(mail.ReadMessage(strings.NewReader(rawOf(t, box, "m"))))
	assert.Empty(t, parsed.Header.Get("Reply-To"))
}

func TestAnAnswerToASentReplyFindsItsThread(t *testing.T) {
	box, c := open(t)
	first := addEML(t, box, "From: ann@example.com\nMessage-ID: <1@example.com>\n\nHi")
	reply := must(c.Reply(t.Context(), &gmailmcp.ReplyRequest{MessageID: first.ID, Body: "Hello"}))
	header := must(mail.ReadMessage(strings.NewReader(rawOf(t, box, reply.ID)))).Header
	assert.Equal(t, "<1@example.com>", header.Get("In-Reply-To"))

	answer := addEML(t, box, "From: ann@example.com\nIn-Reply-To: "+header.Get("Message-ID")+"\n\nBye")
	assert.Equal(t, first.ThreadID, answer.ThreadID)
}
