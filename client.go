package gmailmcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp/internal/mcp"
)

// The endpoint's addresses, for [option.WithEndpoint].
const (
	DefaultEndpoint = "https://gmailmcp.googleapis.com/mcp/v1"
	// UnattendedEndpoint never asks for approval: it withholds the mail
	// instead. It cannot send, reply or forward.
	UnattendedEndpoint = "https://gmailmcp.googleapis.com/mcp/v1self"
)

// The OAuth scopes that most programs need.
const (
	ScopeReadonly = scopePrefix + "readonly"       // every read
	ScopeModify   = scopePrefix + "modify"         // everything but CreateFilter
	ScopeSettings = scopePrefix + "settings.basic" // CreateFilter

	scopePrefix = "https://www.googleapis.com/auth/gmail."
)

// A Client calls the endpoint for one user. It is safe for concurrent use.
// Clients share their connections, so one for each user is cheap, and there is
// nothing to close.
type Client struct {
	settings
	mcp    mcp.Client
	logger *slog.Logger
	// opaqueHTTP says that the caller gave an HTTP client with no token source in sight.
	opaqueHTTP bool
	// spent holds the ids of the approvals whose writes this client has made.
	// It grows only as fast as a person answers.
	spent sync.Map

	mu    sync.Mutex
	usage Usage
}

// NewClient returns a Client. It does not call the endpoint, and the Client
// outlives ctx.
//
// It takes this package's options and those of [option] in one list. As in
// Google's libraries, no credential option means Application Default
// Credentials, and a client given by [option.WithHTTPClient] must add the token
// itself. The default scope is [ScopeModify], or [ScopeReadonly] with
// [WithReadOnly]. A logger gets a debug line for each attempt, never with mail
// or a token in it.
func NewClient(ctx context.Context, opts ...option.ClientOption) (*Client, error) {
	c := new(Client)
	if err := c.configure(ctx, opts); err != nil {
		return nil, fmt.Errorf("gmailmcp: %w", err)
	}
	return c, nil
}

func (c *Client) configure(ctx context.Context, opts []option.ClientOption) error {
	c.settings = newSettings(opts)
	if c.maxReplyBytes <= 0 {
		return errors.New("WithMaxReplyBytes needs a positive size")
	}
	if p := c.retry; p.MaxAttempts < 0 || min(p.Initial, p.Max, p.AttemptTimeout) < 0 {
		return errors.New("WithRetry was given a negative value")
	}
	c.logger, opts = forGoogle(opts, c.readOnly)
	c.mcp.Application = c.application
	c.mcp.MaxReplyBytes = c.maxReplyBytes
	c.mcp.Decoding = replyDecoding
	return c.connect(ctx, opts)
}

// Usage is the quota that a client has spent. Every attempt counts, including
// failed ones and rounds of approval, as it does at the endpoint.
type Usage struct {
	Calls         int // HTTP requests
	Units         int // of the 15,000 a minute
	DailyRequests int // of the 5,000 a day; a search or a listing of drafts counts ten
}

// Usage returns what c has spent since it was made.
func (c *Client) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.usage
}

func (c *Client) spend(t tool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.usage.Calls++
	c.usage.Units += t.units
	c.usage.DailyRequests += t.daily
}
