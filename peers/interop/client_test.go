// Package interop_test tries the client on a server built on the official Go SDK,
// and that SDK's client on gmailmcptest.
package interop_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
)

type threadRequest struct {
	ThreadID      string `json:"threadId"`
	MessageFormat string `json:"messageFormat"`
}

const choices = `{"type":"object","required":["choice"],"properties":{"choice":{"type":"string","title":"May it?","enum":["ALLOW_ONCE","DENY_ONCE"]}}}`

func newServer(sent *atomic.Int32) *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "interop", Version: "1"}, &sdk.ServerOptions{PageSize: 1})
	sdk.AddTool(s, &sdk.Tool{Name: "get_thread"}, func(_ context.Context, _ *sdk.CallToolRequest, in threadRequest) (*sdk.CallToolResult, any, error) {
		if in.ThreadID != "t1" {
			return nil, nil, errors.New("thread not found")
		}
		return nil, json.RawMessage(`{"id":"t1","messages":[{"id":"m1","subject":"Café <b>\n"}]}`), nil
	})
	sdk.AddTool(s, &sdk.Tool{Name: "send_message"}, func(_ context.Context, req *sdk.CallToolRequest, _ map[string][]string) (*sdk.CallToolResult, any, error) {
		answer, _ := req.Params.InputResponses["approval"].(*sdk.ElicitResult)
		switch {
		case answer == nil || req.Params.RequestState != "asked":
			question := &sdk.ElicitParams{Message: "To bo", RequestedSchema: json.RawMessage(choices)}
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"approval": question}, RequestState: "asked"}, nil, nil
		case answer.Content["choice"] != "ALLOW_ONCE":
			return nil, nil, errors.New("the user declined")
		}
		sent.Add(1)
		return nil, map[string]string{"id": "m2"}, nil
	})
	return s
}

func TestAgainstTheOfficialSDK(t *testing.T) {
	for name, asJSON := range map[string]bool{"JSON": true, "stream": false} {
		t.Run(name, func(t *testing.T) {
			var sent atomic.Int32
			s := newServer(&sent)
			server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: asJSON}))
			defer server.Close()
			ctx := t.Context()
			c, err := gmailmcp.NewClient(ctx, option.WithEndpoint(server.URL), option.WithTokenSource(oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "t"})))
			require.NoError(t, err)

			tools, err := c.ListTools(ctx)
			require.NoError(t, err)
			assert.Len(t, tools, 2)

			thread, err := c.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: "t1"})
			require.NoError(t, err)
			assert.Equal(t, "Café <b>\n", thread.Messages[0].Subject)
			_, err = c.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: "t2"})
			assert.ErrorIs(t, err, gmailmcp.ErrNotFound)
			assert.ErrorIs(t, c.TrashThread(ctx, "t1"), gmailmcp.ErrInvalidArgument, "the server lacks this tool")

			mail := &gmailmcp.SendMessageRequest{To: []string{"bo@example.com"}}
			for choice, want := range map[gmailmcp.Choice]error{gmailmcp.AllowOnce: nil, gmailmcp.DenyOnce: gmailmcp.ErrDenied} {
				_, err = c.SendMessage(ctx, mail)
				require.ErrorIs(t, err, gmailmcp.ErrApprovalRequired)
				e, _ := errors.AsType[*gmailmcp.Error](err)
				assert.Equal(t, "May it?", e.Approval.Question)
				_, err = c.SendMessage(gmailmcp.ContextWithAnswer(ctx, e.Approval, choice), mail)
				assert.ErrorIs(t, err, want)
			}
			assert.EqualValues(t, 1, sent.Load())
		})
	}
}
