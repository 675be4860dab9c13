// Package accounttest has the mailbox and the scripted model of the programs' tests.
package accounttest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// Open returns a mailbox whose one thread, "t1", asks "Lunch on Friday?", and
// tools that can draft.
func Open(t *testing.T) (*gmailmcptest.Server, *agent.Toolset) {
	t.Helper()
	box := gmailmcptest.NewServer()
	t.Cleanup(box.Close)
	box.AddMessage(gmailmcp.Message{ID: "t1", Sender: "ann@example.com", Subject: "Plans", PlaintextBody: "Lunch on Friday?"})
	client, err := gmailmcp.NewClient(t.Context(), box.ClientOptions()...)
	require.NoError(t, err)
	return box, agent.New(client, agent.Options{Access: agent.Draft})
}

// Model serves the JSON replies on loopback, one for each request. It returns
// its URL and the bodies of the requests.
func Model(t *testing.T, replies ...string) (url string, requests <-chan string) {
	t.Helper()
	bodies, script := make(chan string, len(replies)), make(chan string, len(replies))
	for _, reply := range replies {
		script <- reply
	}
	close(script)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, ok := <-script
		if !ok {
			http.Error(w, "the script has ended", http.StatusBadRequest)
			return
		}
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		bodies <- string(body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	return server.URL, bodies
}
