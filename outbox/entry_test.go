package outbox_test

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
	"gmailmcp.example/gmailmcp/internal/storetest"
)

// sampleMail is the mail of the records in testdata. It has every field of version 1.
func sampleMail() *gmailmcp.CreateDraftRequest {
	return &gmailmcp.CreateDraftRequest{
		To: []string{ann}, Cc: []string{"bo@example.com"}, Bcc: []string{"zoe@example.com"},
		Subject: "Re: Friday?", Body: "Yes.", HTMLBody: "<p>Yes.</p>", ReplyToMessageID: "original", IncludeSignature: true,
		Attachments: []gmailmcp.Attachment{{Filename: "map.png", MIMEType: "image/png", Content: []byte("map"), Inline: true}},
	}
}

func (w *world) loadSample(key, file string) []byte {
	w.Helper()
	data, err := os.ReadFile("testdata/" + file)
	require.NoError(w, err)
	storetest.Put(w, w.store, key, data)
	return data
}

func TestAVersion1RecordOfASentMailOpens(t *testing.T) {
	inWorld(t, func(w *world) {
		w.loadSample("outbox/key", "sent-v1.json")
		want := &gmailmcp.Message{ID: "reply", ThreadID: "thread", Date: time.Date(2000, 1, 1, 0, 0, 2, 0, time.UTC)}
		assert.Equal(w, want, w.send("key", sampleMail()))
		assert.Empty(w, w.box.Calls())
	})
}

func TestAVersion1RecordOfADeniedMailOpens(t *testing.T) {
	inWorld(t, func(w *world) {
		w.loadSample("outbox/key", "denied-v1.json")
		assert.ErrorIs(w, w.failToSend("key", sampleMail()), gmailmcp.ErrDenied)
		assert.Empty(w, w.box.Calls())
	})
}

func TestVersion1RecordsOfAKilledSendOpen(t *testing.T) {
	inWorld(t, func(w *world) {
		w.loadSample("outbox/key", "in-doubt-v1.json")
		w.loadSample("outbox-thread/thread", "thread-v1.json")
		const sent = `"labelIds":["SENT"],"toRecipients":["ann@example.com"],"ccRecipients":["bo@example.com"],"plaintextBody":"Yes."`
		w.replaceResult("get_thread", `{"id":"thread","messages":[{"id":"original"},{"id":"claimed",`+sent+`},{"id":"reply",`+sent+`}]}`)
		assert.Equal(w, "reply", w.send("key", sampleMail()).ID)
		assert.Empty(w, w.box.Sent())
	})
}

func TestADamagedOrNewerRecordStopsItsKeyAndIsKept(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{old: `"version": 1`, replacement: `"version": 2`, want: "needs a newer release"},
		{old: `"messageId"`, replacement: `"messageIx"`, want: "damaged"},
		{old: `2000-01-01T00:00:02Z`, replacement: `0001-01-01T00:00:00Z`, want: "damaged"},
		{old: `}`, replacement: ``, want: "damaged"},
	} {
		inWorld(t, func(w *world) {
			damaged := bytes.ReplaceAll(w.loadSample("outbox/key", "sent-v1.json"), []byte(c.old), []byte(c.replacement))
			storetest.Put(w, w.store, "outbox/key", damaged)

			assert.ErrorContains(w, w.failToSend("key", sampleMail()), c.want)
			assert.ErrorContains(w, w.out.Forget(w.Context(), "key"), c.want)
			assert.Equal(w, damaged, storetest.Get(w, w.store, "outbox/key"))
			assert.Empty(w, w.box.Calls())
			w.assertOnlyMail(w.send("another key", letter()))
		})
	}
}

func TestRecordsHoldNoMail(t *testing.T) {
	inWorld(t, func(w *world) {
		reply := w.question()("A secret.")
		reply.Subject = "A secret subject"
		w.leaveInDoubt("key", reply, gmailmcptest.CutConnection())
		for _, key := range []string{"outbox/key", "outbox-thread/" + w.onlyDraft().ThreadID} {
			record := string(storetest.Get(w, w.store, key))
			assert.Contains(w, record, w.onlyDraft().ID)
			assert.NotRegexp(w, "secret|@", record)
		}
	})
}
