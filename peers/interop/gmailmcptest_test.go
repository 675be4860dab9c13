package interop_test

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// connectSDK serves box on loopback and connects the official SDK's client to it.
func connectSDK(t *testing.T, box *gmailmcptest.Server, opts *sdk.ClientOptions) *sdk.ClientSession {
	t.Helper()
	server := httptest.NewServer(box)
	t.Cleanup(server.Close)
	tokens := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: gmailmcptest.Token})
	transport := &sdk.StreamableClientTransport{Endpoint: server.URL, HTTPClient: oauth2.NewClient(t.Context(), tokens)}

	session, err := sdk.NewClient(&sdk.Implementation{Name: "interop", Version: "1"}, opts).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	return session
}

func TestTheOfficialSDKListsAndCallsTheInMemoryEndpoint(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{Subject: "Lunch"})
	session := connectSDK(t, box, nil)

	listed, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	require.Len(t, listed.Tools, 30)
	assert.NotEmpty(t, listed.Tools[0].Description)

	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "search_threads", Arguments: json.RawMessage(`{"query":"lunch"}`)})
	require.NoError(t, err)
	require.False(t, result.IsError)
	assert.Contains(t, result.Content[0].(*sdk.TextContent).Text, `"subject":"Lunch"`)
}

func TestTheOfficialSDKAnswersTheInMemoryEndpointsQuestion(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{ID: "m"})
	allowOnce := func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"approval_choice": "ALLOW_ONCE"}}, nil
	}
	session := connectSDK(t, box, &sdk.ClientOptions{ElicitationHandler: allowOnce})

	_, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "trash_thread", Arguments: json.RawMessage(`{"threadId":"m"}`)})
	require.NoError(t, err)
	assert.Contains(t, box.Thread("m").Messages[0].LabelIDs, gmailmcp.LabelTrash)
}
