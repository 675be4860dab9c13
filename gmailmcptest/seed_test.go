package gmailmcptest_test

import (
	"encoding/base64"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestNamesAreServedApartFromAddresses(t *testing.T) {
	box := gmailmcptest.NewServer()
	m := box.AddMessage(gmailmcp.Message{Sender: "Ann Lee <ann@example.com>", ToRecipients: list(me, `"Öz, Bo" <bo@example.com>`)})

	assert.Equal(t, ann, m.Sender)
	assert.Equal(t, list(me, bo), m.ToRecipients)
	assert.Equal(t, []gmailmcp.AddressDisplayName{
		{EmailAddress: ann, DisplayName: "Ann Lee"},
		{EmailAddress: bo, DisplayName: "Öz, Bo"},
	}, m.AddressDisplayNames)
}

func TestTheInternalDateIsAlwaysSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box := gmailmcptest.NewServer()
		later := march9.Add(time.Hour)
		assert.Equal(t, later, box.AddMessage(gmailmcp.Message{Date: march9, InternalDate: later}).InternalDate)
		assert.Equal(t, march9, box.AddMessage(gmailmcp.Message{Date: march9}).InternalDate)

		undated := box.AddMessage(gmailmcp.Message{})
		assert.Equal(t, time.Now().UTC(), undated.InternalDate)
		assert.Zero(t, undated.Date)
	})
}

func TestAddMessageReturnsWhatTheEndpointServes(t *testing.T) {
	box, c := open(t)
	added := box.AddMessage(gmailmcp.Message{Sender: "Ann <ann@example.com>", Date: time.Now(), PlaintextBody: "Hi"}, pdf)
	assert.Equal(t, added, must(c.GetMessage(t.Context(), &gmailmcp.GetMessageRequest{MessageID: added.ID})))
}

func TestRawIsParsedAndFillsWhatIsNotGiven(t *testing.T) {
	const source = "From: Ann <ann@example.com>\r\nSubject: Lunch???\r\nDate: Mon, 9 Mar 2026 13:00:00 +0100\r\n\r\nFriday?"
	for _, raw := range list(source, base64.URLEncoding.EncodeToString([]byte(source)), base64.RawStdEncoding.EncodeToString([]byte(source))) {
		box := gmailmcptest.NewServer()
		m := box.AddMessage(gmailmcp.Message{Raw: raw})
		assert.Equal(t, ann, m.Sender)
		assert.Equal(t, "Lunch???", m.Subject)
		assert.Equal(t, "Friday?", m.PlaintextBody)
		assert.Equal(t, march9, m.InternalDate)

		assert.Equal(t, "Given", box.AddMessage(gmailmcp.Message{Raw: raw, Subject: "Given"}).Subject)
		assert.Equal(t, "Friday?", box.AddDraft(gmailmcp.Draft{Raw: raw}).PlaintextBody)
	}
}

func TestADraftsUnreadableSourceIsServedAsItIs(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddDraft(gmailmcp.Draft{ID: "d", Raw: "not a mail!"})
	draft := callTool[struct{ Raw string }](t, box, "get_draft", `{"draftId":"d","messageFormat":"RAW"}`)
	assert.Equal(t, base64.URLEncoding.EncodeToString([]byte("not a mail!")), draft.Raw)
}

func TestWhatATestHoldsIsItsOwn(t *testing.T) {
	box, _ := open(t)
	given := fullMessage()
	box.AddMessage(given).ToRecipients[0] = "x"
	given.ToRecipients[0] = "y"
	box.Thread("m").Messages[0].ToRecipients[0] = "z"
	assert.Equal(t, list(me), box.Thread("m").Messages[0].ToRecipients)
}
