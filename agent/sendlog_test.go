package agent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Later releases must find and open this record, or an upgrade could send a mail again.
func TestAStoredSendOfVersion1KeepsOpening(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		const (
			key    = "agent/cfa19a3389e05e3b3bda319b46c8857aefd4d6dc4a9e1eefb286e236057d2a98"
			record = `{"version":1,"data":[{"code":"abcd2345","resolved":"2000-01-01T00:00:00Z","sent":"2000-01-01T00:00:00Z","messageId":"m1","threadId":"t1"}]}`
		)
		require.NoError(t, f.options.Store.Update(t.Context(), key, func([]byte) ([]byte, error) { return []byte(record), nil }))
		assert.Contains(t, f.call("send_mail", hello), `resend "abcd2345"`)
		assert.Empty(t, f.box.Calls())
	})
}
