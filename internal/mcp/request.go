package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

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

func (c *Client) newRequest(ctx context.Context, id int64, req *Request, p *params) (*http.Request, error) {
	method := "tools/call"
	if req.Tool == "" {
		method = "tools/list"
	}
	p.Meta = meta{Version, c.Application, formElicitation}
	head, err := json.Marshal(&envelope{"2.0", id, method, p})
	if err != nil {
		return nil, err
	}
	// The arguments are encoded already and may be tens of megabytes, so they
	// are spliced in as the last member of params, not encoded again.
	const closing = "}}"
	head = head[:len(head)-len(closing)]
	if req.Tool != "" {
		head = append(head, `,"arguments":`...)
	}

	var body io.Reader
	if req.Once {
		body = &onceBody{r: io.MultiReader(bytes.NewReader(head), bytes.NewReader(req.Arguments), bytes.NewReader([]byte(closing)))}
	} else {
		body = bytes.NewReader(slices.Concat(head, req.Arguments, []byte(closing)))
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Endpoint, body)
	if err != nil {
		return nil, err
	}
	// With GetBody, net/http sends a request again after some HTTP/2 resets:
	// a mail twice, or a read hundreds of times a second, unpaced and uncounted.
	r.GetBody = nil
	r.ContentLength = int64(len(head) + len(req.Arguments) + len(closing))
	r.Header = http.Header{
		"Content-Type":         {"application/json"},
		"Accept":               {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {Version},
		"Mcp-Method":           {method},
	}
	if req.Tool != "" {
		r.Header["Mcp-Name"] = []string{req.Tool}
	}
	return r, nil
}

// A onceBody proves that a request did not run: no server can act on a body
// that was never read. That holds under any RoundTripper.
type onceBody struct {
	r     io.Reader
	state atomic.Int32
}

const (
	bodyUnread = iota
	bodyRead
	bodyWithdrawn
)

func (b *onceBody) Read(p []byte) (int, error) {
	if !b.state.CompareAndSwap(bodyUnread, bodyRead) && b.state.Load() == bodyWithdrawn {
		return 0, errors.New("the request was withdrawn")
	}
	return b.r.Read(p)
}

func (*onceBody) Close() error { return nil }

// withdraw reports whether the body is unread, and if so keeps it that way.
func (b *onceBody) withdraw() bool { return b.state.CompareAndSwap(bodyUnread, bodyWithdrawn) }
