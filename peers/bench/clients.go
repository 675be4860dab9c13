//go:build unix

package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	markclient "github.com/mark3labs/mcp-go/client"
	marktransport "github.com/mark3labs/mcp-go/client/transport"
	mark "github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
	"google.golang.org/api/gmail/v1"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
)

// A fetcher reads one thread.
type fetcher func(threadID string) ([]mail, error)

const ours, floor = "gmailmcp", "post and discard"

var token = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "not-a-real-token"})

// connect sets each client up once, outside the measurement.
func connect(ctx context.Context, url, form string) (map[string]fetcher, error) {
	endpoint, client := url+"/"+form, oauth2.NewClient(ctx, token)
	clients := map[string]fetcher{floor: plain(client, endpoint, discard)}
	var errs [5]error
	clients[ours], clients["gmailmcp CallTool"], errs[0] = ourClient(ctx, endpoint)
	clients["go-sdk"], errs[1] = goSDK(ctx, client, endpoint)
	clients["mcp-go"], errs[2] = mcpGo(ctx, client, endpoint)
	if form == bothCopies {
		clients["gmail/v1"], errs[3] = rest(ctx, url)
		clients["gmail/v1, no tracing"], errs[4] = rest(ctx, url, option.WithTelemetryDisabled())
		clients["net/http, encoding/json"] = plain(client, endpoint, decodeStructured)
	}
	return clients, errors.Join(errs[:]...)
}

func arguments(id string) map[string]any {
	return map[string]any{"threadId": id, "messageFormat": "FULL_CONTENT"}
}

func ourClient(ctx context.Context, endpoint string) (typed, untyped fetcher, err error) {
	// The limiter does its work, but has room for the whole run.
	c, err := gmailmcp.NewClient(ctx, option.WithEndpoint(endpoint), option.WithTokenSource(token), gmailmcp.WithLimiter(gmailmcp.NewLimiter(1<<30)))
	convert := func(t *gmailmcp.Thread, err error) ([]mail, error) {
		if err != nil {
			return nil, err
		}
		all := make([]mail, len(t.Messages))
		for i, m := range t.Messages {
			all[i] = mail{m.ID, m.Sender, m.Subject, m.PlaintextBody, m.HTMLBody}
		}
		return all, nil
	}
	typed = func(id string) ([]mail, error) {
		return convert(c.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: id}))
	}
	untyped = func(id string) ([]mail, error) {
		t := new(gmailmcp.Thread)
		return convert(t, c.CallTool(ctx, "get_thread", arguments(id), t))
	}
	return typed, untyped, err
}

func (t *thread) mail() []mail {
	all := make([]mail, len(t.Messages))
	for i, m := range t.Messages {
		all[i] = mail{m.ID, m.Sender, m.Subject, m.PlaintextBody, m.HTMLBody}
	}
	return all
}

func decodeThread(data []byte) ([]mail, error) {
	var t thread
	err := json.Unmarshal(data, &t)
	return t.mail(), err
}

func goSDK(ctx context.Context, client *http.Client, endpoint string) (fetcher, error) {
	transport := &sdk.StreamableClientTransport{Endpoint: endpoint, HTTPClient: client, DisableStandaloneSSE: true, MaxEventSize: 1 << 28}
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

func mcpGo(ctx context.Context, client *http.Client, endpoint string) (fetcher, error) {
	c, err := markclient.NewStreamableHttpClient(endpoint, marktransport.WithHTTPBasicClient(client), marktransport.WithHTTPMaxMessageBytes(1<<28))
	if err == nil {
		err = c.Start(ctx)
	}
	if err == nil {
		_, err = c.Initialize(ctx, mark.InitializeRequest{Params: mark.InitializeParams{ClientInfo: mark.Implementation{Name: "bench", Version: "1"}}})
	}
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

func rest(ctx context.Context, url string, opts ...option.ClientOption) (fetcher, error) {
	service, err := gmail.NewService(ctx, append(opts, option.WithEndpoint(url), option.WithTokenSource(token))...)
	return func(id string) ([]mail, error) {
		t, err := service.Users.Threads.Get("me", id).Format("full").Context(ctx).Do()
		if err != nil {
			return nil, err
		}
		all := make([]mail, len(t.Messages))
		for i, m := range t.Messages {
			text, textErr := base64.URLEncoding.DecodeString(m.Payload.Parts[0].Body.Data)
			html, htmlErr := base64.URLEncoding.DecodeString(m.Payload.Parts[1].Body.Data)
			all[i] = mail{m.Id, m.Payload.Headers[0].Value, m.Payload.Headers[2].Value, string(text), string(html)}
			err = errors.Join(err, textErr, htmlErr)
		}
		return all, err
	}, err
}

func plain(client *http.Client, endpoint string, read func(io.Reader) ([]mail, error)) fetcher {
	return func(id string) ([]mail, error) {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_thread","arguments":{"threadId":%q}}}`, id)
		resp, err := client.Post(endpoint, "application/json", strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		return read(resp.Body)
	}
}

func discard(r io.Reader) ([]mail, error) {
	_, err := io.Copy(io.Discard, r)
	return nil, err
}

func decodeStructured(r io.Reader) ([]mail, error) {
	var reply struct {
		Result struct{ StructuredContent thread }
	}
	err := json.NewDecoder(r).Decode(&reply)
	_, drainErr := discard(r) // so that the connection is reused
	return reply.Result.StructuredContent.mail(), errors.Join(err, drainErr)
}
