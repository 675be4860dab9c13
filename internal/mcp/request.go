package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const rpcVersion = "2.0"

type envelope struct {
	JSONRPC string  `json:"jsonrpc"`
	ID      int64   `json:"id"`
	Method  string  `json:"method"`
	Params  *params `json:"params"`
}

type params struct {
	Name   string `json:"name,omitzero"`
	Cursor string `json:"cursor,omitzero"`
	Input
	Meta meta `json:"_meta"`
}

type meta struct {
	Version      string         `json:"io.modelcontextprotocol/protocolVersion"`
	Application  Application    `json:"io.modelcontextprotocol/clientInfo"`
	Capabilities jsontext.Value `json:"io.modelcontextprotocol/clientCapabilities"`
}

// Without this capability the server withholds mail instead of asking about it.
var formElicitation = jsontext.Value(`{"elicitation":{"form":{}}}`)

// encode returns the body of a request and its length.
func (c *Client) encode(id int64, req *Request, p *params) (io.Reader, int, error) {
	p.Meta = meta{Version: Version, Application: c.Application, Capabilities: formElicitation}
	head, err := json.Marshal(&envelope{JSONRPC: rpcVersion, ID: id, Method: req.method(), Params: p})
	if err != nil {
		return nil, 0, err
	}
	if req.Tool == "" {
		return bytes.NewReader(head), len(head), nil
	}
	// The arguments are encoded already and may be tens of megabytes, so they
	// are spliced in as the last member of params, not encoded again.
	const closing = "}}"
	head = append(head[:len(head)-len(closing)], `,"arguments":`...)
	body := io.MultiReader(bytes.NewReader(head), bytes.NewReader(req.Arguments), strings.NewReader(closing))
	return body, len(head) + len(req.Arguments) + len(closing), nil
}

func (r *Request) method() string {
	if r.Tool == "" {
		return "tools/list"
	}
	return "tools/call"
}

// newRequest returns a request with no GetBody. With one, net/http sends a
// request again after some HTTP/2 resets: a mail twice, or a read hundreds of
// times a second, unpaced and uncounted.
func (c *Client) newRequest(ctx context.Context, req *Request, body *delivery) (*http.Request, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Endpoint, body)
	if err != nil {
		return nil, err
	}
	r.ContentLength = int64(body.unread)
	r.Header = http.Header{
		"Content-Type":         {"application/json"},
		"Accept":               {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {Version},
		"Mcp-Method":           {req.method()},
	}
	if req.Tool != "" {
		r.Header["Mcp-Name"] = []string{req.Tool}
	}
	return r, nil
}
