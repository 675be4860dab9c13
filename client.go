package gmailmcp

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp/internal/answers"
	"gmailmcp.example/gmailmcp/internal/catalog"
	"gmailmcp.example/gmailmcp/internal/keylock"
	"gmailmcp.example/gmailmcp/internal/mcp"
	"gmailmcp.example/gmailmcp/internal/scalar"
	"gmailmcp.example/gmailmcp/internal/transport"
)

// The endpoint's addresses, for [option.WithEndpoint].
const (
	DefaultEndpoint = "https://gmailmcp.googleapis.com/mcp/v1"
	// UnattendedEndpoint leaves out of searches and listings the mail that would
	// need an approval. Any other call there can still ask, and it cannot send,
	// reply or forward. To run a job unattended, answer "always" once for each
	// of its tools on DefaultEndpoint, or have an administrator allow them.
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
	*session
	// A method that makes several calls makes them on a copy of the client, in
	// which these say what the calls are for. Both are nil in the caller's own.
	job      *job
	readsFor *pendingWrite
}

// A session is all that a client and its copies share.
type session struct {
	settings
	mcp    mcp.Client
	logger *slog.Logger
	// opaqueHTTP means that the caller gave an HTTP client with no token source in sight.
	opaqueHTTP bool
	// renewsToken means that the request after a 401 gets a new token.
	renewsToken bool

	spentAnswers answers.Spent
	draftLocks   keylock.Table
	// learned holds the user's addresses once they are read from sent mail.
	// learning guards it.
	learned  []string
	learning keylock.Table
	// loops holds, as keys, the *sync.Map of ids that each running loop has seen.
	loops sync.Map

	usageMu sync.Mutex
	usage   Usage
}

// A job is one run of a method or loop that makes several calls. Its approvals
// carry each other's answers, so that running it again gets further each time.
type job struct {
	origin           catalog.Call // what the caller asked for, the same in every run
	usedStoredAnswer atomic.Bool
}

// A pendingWrite is a write that waits for the reads that address or guard it.
type pendingWrite struct {
	catalog.Call
	answer *answers.Answer // the stored answer that it holds, if any
}

// NewClient returns a Client. It does not call the endpoint, and the Client
// outlives ctx.
//
// It takes this package's options and those of [option] in one list, and rejects
// one that could not take effect. As in Google's libraries, no credential option
// means Application Default Credentials, and a client given by
// [option.WithHTTPClient] must add the token itself. The default scope is
// [ScopeModify], or [ScopeReadonly] with [WithReadOnly]. A logger gets a debug
// line for each attempt, never with mail or a token in it.
func NewClient(ctx context.Context, opts ...option.ClientOption) (*Client, error) {
	s, err := newSettings(opts)
	if err != nil {
		return nil, fmt.Errorf("gmailmcp: %w", err)
	}
	conn, err := transport.New(ctx, transport.Config{
		Endpoint:   DefaultEndpoint,
		Scope:      s.defaultScope(),
		UserAgent:  libraryName + "/" + libraryVersion,
		Middleware: s.middleware,
	}, opts)
	if err != nil {
		return nil, fmt.Errorf("gmailmcp: %w", err)
	}
	return &Client{session: &session{
		settings:    s,
		logger:      conn.Logger,
		opaqueHTTP:  conn.Opaque,
		renewsToken: conn.RenewsToken,
		mcp: mcp.Client{
			HTTP:          conn.HTTP,
			Endpoint:      conn.Endpoint,
			Application:   s.application,
			MaxReplyBytes: s.maxReplyBytes,
			StallTimeout:  s.retry.AttemptTimeout,
			Decoding:      replyDecoding,
		},
	}}, nil
}

var replyDecoding = mcp.Decoding(json.JoinUnmarshalers(scalar.Dates, scalar.Counts))

// forJob returns a client for the calls of one method or loop.
func (c *Client) forJob(origin catalog.Call) *Client {
	if c.job != nil {
		return c
	}
	return &Client{session: c.session, job: &job{origin: origin}}
}

// readerFor returns a client for the reads that come before a write.
func (c *Client) readerFor(write catalog.Call, answer *answers.Answer) *Client {
	return &Client{session: c.session, job: c.forJob(write).job, readsFor: &pendingWrite{Call: write, answer: answer}}
}

// permit applies the client's policies to a tool.
func (c *Client) permit(tool *catalog.Tool) error {
	switch {
	case c.readsFor != nil && !tool.Writes(): // Its result never reaches the caller.
		return nil
	case c.readOnly && tool.Writes():
		return &Error{Kind: ErrReadOnly}
	case !c.toolListed(tool.Name):
		return &Error{Kind: ErrNotAllowed, Message: "WithTools does not name it"}
	case len(c.recipientRules) > 0 && !tool.Known():
		return &Error{Kind: ErrNotAllowed, Message: "WithRecipients cannot check a tool that this package does not know"}
	}
	return nil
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
	c.usageMu.Lock()
	defer c.usageMu.Unlock()
	return c.usage
}

func (c *Client) count(tool *catalog.Tool) {
	c.usageMu.Lock()
	defer c.usageMu.Unlock()
	c.usage.Calls++
	c.usage.Units += tool.Units
	c.usage.DailyRequests += tool.Requests
}
