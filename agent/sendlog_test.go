package agent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/agent"
	"gmailmcp.example/gmailmcp/store"
)

// Later releases must find and open this record, or an upgrade could send a mail again.
func TestAStoredSendOfVersion1KeepsOpening(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		const (
			key    = "agent/6b83331920ef91d85a937c476d7998696f1f622e0791f498f56156cc2214e024"
			record = `{"version":1,"data":[{"code":"abcd2345","resolved":"2000-01-01T00:00:00Z","sent":"2000-01-01T00:00:00Z","messageId":"m1","threadId":"t1"}]}`
		)
		require.NoError(t, f.options.Store.Update(t.Context(), key, func([]byte) ([]byte, error) { return []byte(record), nil }))
		assert.Contains(t, f.call("send_mail", hello), `resend "abcd2345"`)
		assert.Empty(t, f.box.Calls())
	})
}

func TestAccountsThatShareAStoreEachSendTheirMail(t *testing.T) {
	shared := store.Memory()
	for _, account := range []string{"ann@example.com", "bo@example.com"} {
		f := newFixture(t, agent.Options{Access: agent.Send, Store: shared, Account: account})
		f.call("send_mail", hello)
		f.restart()
		assert.Contains(t, f.call("send_mail", hello), sentAlready)
		assert.Len(t, f.box.Sent(), 1)
	}
}
