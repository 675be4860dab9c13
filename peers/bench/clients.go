//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	markclient "github.com/mark3labs/mcp-go/client"
	marktransport "github.com/mark3labs/mcp-go/client/transport"
	mark "github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
)

// A fetcher reads one thread.
type fetcher func(threadID string) ([]mail, error)

// A client is set up once for each row, outside the measurement. None traces its calls.
type client struct {
	name    string
	connect func(ctx context.Context, endpoint string) (fetcher, error)
}

// floor is what any client pays that leaves the transport to net/http.
const floor = "post and discard"

// clients are compared with the first.
var clients = []client{
	{name: "gmailmcp", connect: typedMethod},
	{name: "gmailmcp CallTool", connect: callTool},
	{name: "go-sdk", connect: goSDK},
	{name: "mcp-go", connect: mcpGo},
	{name: "gmail/v1", connect: restClient},
	{name: floor, connect: postAndDiscard},
}

var token = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "not-a-real-token"})

func arguments(id string) map[string]any {
	return map[string]any{"threadId": id, "messageFormat": "FULL_CONTENT"}
}

func newGmailMCP(ctx context.Context, endpoint string) (*gmailmcp.Client, error) {
	roomy := gmailmcp.NewLimiter(1 << 30) // It does its work, but never waits.
	return gmailmcp.NewClient(ctx,
		option.WithEndpoint(endpoint), option.WithTokenSource(token), option.WithTelemetryDisabled(), gmailmcp.WithLimiter(roomy))
}

func fromGmailMCP(t *gmailmcp.Thread) []mail {
	all := make([]mail, len(t.Messages))
	for i, m := range t.Messages {
		all[i] = mail{id: m.ID, sender: m.Sender, subject: m.Subject, text: m.PlaintextBody, html: m.HTMLBody}
	}
	return all
}

func typedMethod(ctx context.Context, endpoint string) (fetcher, error) {
	c, err := newGmailMCP(ctx, endpoint)
	return func(id string) ([]mail, error) {
		t, err := c.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: id})
		if err != nil {
			return nil, err
		}
		return fromGmailMCP(t), nil
	}, err
}

func callTool(ctx context.Context, endpoint string) (fetcher, error) {
	c, err := newGmailMCP(ctx, endpoint)
	return func(id string) ([]mail, error) {
		var t gmailmcp.Thread
		err := c.CallTool(ctx, "get_thread", arguments(id), &t)
		return fromGmailMCP(&t), err
	}, err
}

func decodeThread(data []byte) ([]mail, error) {
	var t thread
	err := json.Unmarshal(data, &t)
	return t.mail(), err
}

const maxReplyBytes = 1 << 28

func goSDK(ctx context.Context, endpoint string) (fetcher, error) {
	transport := &sdk.StreamableClientTransport{
		Endpoint:             endpoint,
		HTTPClient:           oauth2.NewClient(ctx, token),
		DisableStandaloneSSE: true,
		MaxEventSize:         maxReplyBytes,
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "bench", Version: "1"}, nil).Connect(ctx, transport, nil)
	return func(id string) ([]mail, error) {
		res, err := session.CallTool(ctx, &sdk.CallToolParams{Name: "get_thread", Arguments: arguments(id)})
		if err != nil {
			return nil, err
		}
		// The text is cheaper than encoding its map of the structured copy again.
		return decodeThread([]byte(res.Content[0].(*sdk.TextContent).Text))
	}, err
}

func mcpGo(ctx context.Context, endpoint string) (fetcher, error) {
	c, err := markclient.NewStreamableHttpClient(endpoint,
		marktransport.WithHTTPBasicClient(oauth2.NewClient(ctx, token)), marktransport.WithHTTPMaxMessageBytes(maxReplyBytes))
	if err != nil {
		return nil, err
	}
	if err := c.Start(ctx); err != nil {
		return nil, err
	}
	hello := mark.InitializeParams{ClientInfo: mark.Implementation{Name: "bench", Version: "1"}}
	_, err = c.Initialize(ctx, mark.InitializeRequest{Params: hello})
	return func(id string) ([]mail, error) {
		res, err := c.CallTool(ctx, mark.CallToolRequest{Params: mark.CallToolParams{Name: "get_thread", Arguments: arguments(id)}})
		if err != nil {
			return nil, err
		}
		if res.RawStructuredContent != nil {
			return decodeThread(res.RawStructuredContent)
		}
		return decodeThread([]byte(mark.GetTextFromContent(res.Content[0])))
	}, err
}

func postAndDiscard(ctx context.Context, endpoint string) (fetcher, error) {
	c := oauth2.NewClient(ctx, token)
	return func(id string) ([]mail, error) {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_thread","arguments":{"threadId":%q}}}`, id)
		resp, err := c.Post(endpoint, "application/json", strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		_, err = io.Copy(io.Discard, resp.Body)
		return nil, err
	}, nil
}
