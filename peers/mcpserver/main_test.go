package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/peers/internal/accounttest"
)

const runMain = "MCPSERVER_RUN_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(runMain) != "" {
		main()
		return
	}
	m.Run()
}

func connect(t *testing.T, transport mcp.Transport, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "host", Version: "1"}, options).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	t.Cleanup(func() { session.Close() })
	return session
}

func callTool(t *testing.T, session *mcp.ClientSession, name, arguments string) (text string, isError bool) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	require.NoError(t, err)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func TestAHostSearchesOverStandardInput(t *testing.T) {
	mbox := filepath.Join(t.TempDir(), "mail.mbox")
	const mail = "From ann@example.com Mon Mar  9 10:00:00 2026\nFrom: ann@example.com\nSubject: Plans\n\nLunch on Friday?\n"
	require.NoError(t, os.WriteFile(mbox, []byte(mail), 0o600))
	server := exec.Command(os.Args[0], "-mail", mbox)
	server.Env = []string{runMain + "=1"}
	session := connect(t, &mcp.CommandTransport{Command: server}, nil)

	listed, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	require.NotEmpty(t, listed.Tools)
	for _, tool := range listed.Tools {
		assert.True(t, tool.Annotations.ReadOnlyHint, tool.Name)
	}
	text, isError := callTool(t, session, "search_mail", `{"limit":"5"}`)
	assert.Contains(t, text, "Lunch on Friday?")
	assert.False(t, isError)
}

func TestGmailsQuestionsGoToTheHostsUser(t *testing.T) {
	answering := func(answer *mcp.ElicitResult) *mcp.ClientOptions {
		return &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return answer, nil }}
	}
	for want, host := range map[string]*mcp.ClientOptions{
		"Lunch on Friday?":  answering(&mcp.ElicitResult{Action: "accept", Content: map[string]any{"choice": "ALLOW_ONCE"}}),
		"The user said no.": answering(&mcp.ElicitResult{Action: "decline"}),
		"approval first":    nil,
	} {
		box, tools := accounttest.Open(t)
		box.RequireApproval("get_thread")
		serverEnd, hostEnd := mcp.NewInMemoryTransports()
		_, err := newServer(tools).Connect(t.Context(), serverEnd, nil)
		require.NoError(t, err)

		text, isError := callTool(t, connect(t, hostEnd, host), "read_thread", `{"id":"t1"}`)
		assert.Contains(t, text, want)
		assert.Equal(t, want != "Lunch on Friday?", isError)
	}
}
