package gmailmcp

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"google.golang.org/api/option"
	"google.golang.org/api/option/internaloption"

	"gmailmcp.example/gmailmcp/internal/address"
	"gmailmcp.example/gmailmcp/internal/catalog"
	"gmailmcp.example/gmailmcp/internal/mcp"
	"gmailmcp.example/gmailmcp/internal/quota"
)

const (
	libraryName    = "gmailmcp"
	libraryVersion = "0.2.0"
	userUnits      = 15000 // a minute, for each user and project
)

type settings struct {
	approver      Approver
	application   mcp.Application
	middleware    []func(http.RoundTripper) http.RoundTripper
	retry         RetryPolicy
	limiter       Limiter
	budget        *quota.Budget
	maxReplyBytes int64
	addresses     []string

	readOnly       bool
	toolLists      [][]string
	recipientRules []func(address string) bool
}

// A setting is one of our options in a form that fits in Google's list.
type setting struct {
	internaloption.EmbeddableAdapter
	apply func(*settings) error
}

// set returns an option that cannot fail.
func set(apply func(*settings)) option.ClientOption {
	return &setting{apply: func(s *settings) error {
		apply(s)
		return nil
	}}
}

// rejected returns an option that makes NewClient fail.
func rejected(format string, args ...any) option.ClientOption {
	return &setting{apply: func(*settings) error { return fmt.Errorf(format, args...) }}
}

func newSettings(opts []option.ClientOption) (settings, error) {
	s := settings{
		application:   mcp.Application{Name: libraryName, Version: libraryVersion},
		limiter:       NewLimiter(userUnits),
		maxReplyBytes: 128 << 20,
	}
	for _, opt := range opts {
		if ours, ok := opt.(*setting); ok {
			if err := ours.apply(&s); err != nil {
				return settings{}, err
			}
		}
	}
	s.retry = s.retry.withDefaultTimes()
	return s, nil
}

func (s *settings) defaultScope() string {
	if s.readOnly {
		return ScopeReadonly
	}
	return ScopeModify
}

func (s *settings) toolListed(name string) bool {
	lacksTool := func(list []string) bool { return !slices.Contains(list, name) }
	return !slices.ContainsFunc(s.toolLists, lacksTool)
}

// WithApprover sets who answers the endpoint's questions. Without one, a call
// that needs approval fails with [ErrApprovalRequired].
func WithApprover(a Approver) option.ClientOption {
	return set(func(s *settings) { s.approver = a })
}

// WithReadOnly makes every write fail with [ErrReadOnly] without being sent.
func WithReadOnly() option.ClientOption {
	return set(func(s *settings) { s.readOnly = true })
}

// WithTools names the only tools that may be called or listed, such as
// "search_threads". Any other fails with [ErrNotAllowed] without being sent. The
// client still makes the reads that address a reply or guard a write. Given
// twice, a tool must be in both lists.
func WithTools(names ...string) option.ClientOption {
	for _, name := range names {
		if !catalog.Find(name).Known() {
			return rejected("WithTools: there is no tool %q; the names are the endpoint's, such as \"search_threads\"", name)
		}
	}
	names = slices.Clone(names)
	return set(func(s *settings) { s.toolLists = append(s.toolLists, names) })
}

// WithRecipients sends a mail only if allow returns true for each of its To, Cc
// and Bcc. Otherwise the call fails with [ErrNotAllowed]. allow gets a bare
// address with A to Z in lower case, and may be called concurrently. Given
// twice, both functions must agree.
//
// The client then chooses a reply's recipients itself, as [Client.CreateDraft]
// does, and reads a draft just before it sends it. A draft may be saved for
// anyone. A tool that this package does not know cannot be called.
func WithRecipients(allow func(address string) bool) option.ClientOption {
	if allow == nil {
		return rejected("WithRecipients needs a function")
	}
	return set(func(s *settings) { s.recipientRules = append(s.recipientRules, allow) })
}

// WithAddresses gives the user's own address and aliases, which a reply that the
// client addresses leaves out. Without it, the first reply to all learns them
// from sent mail, for ten daily requests.
func WithAddresses(own ...string) option.ClientOption {
	var bare []string
	for _, entry := range own {
		parsed, err := address.ParseList(entry)
		if err != nil {
			return rejected("WithAddresses has %.200q: %w", entry, err)
		}
		bare = append(bare, parsed...)
	}
	if len(bare) == 0 {
		return rejected("WithAddresses needs at least one address")
	}
	return set(func(s *settings) { s.addresses = append(s.addresses, bare...) })
}

// WithDailyBudget lets the client spend at most so many of the project's daily
// requests. After that, calls fail with [ErrDailyQuota] without being sent,
// until midnight Pacific time. Each client keeps its own count, in memory.
//
// A loop of several pages may never finish on a budget that does not cover three
// searches, which are 30 requests, and a day's new mail.
func WithDailyBudget(requests int) option.ClientOption {
	if requests <= 0 {
		return rejected("WithDailyBudget needs a positive number of requests")
	}
	return set(func(s *settings) { s.budget = quota.NewBudget(requests) })
}

// WithApplication names the program. Google shows the name in its questions.
func WithApplication(name, version string) option.ClientOption {
	return set(func(s *settings) { s.application = mcp.Application{Name: name, Version: version} })
}

// WithMiddleware wraps the HTTP transport, to log or measure requests, and
// changes nothing else. The first one given is the outermost. It sees each
// request with its token. If it retries a write that is not safe to repeat, that
// try fails without being sent.
func WithMiddleware(wrap func(http.RoundTripper) http.RoundTripper) option.ClientOption {
	return set(func(s *settings) { s.middleware = append(s.middleware, wrap) })
}

// WithRetry sets how often and how patiently calls are tried. No policy makes
// the client repeat a write that may have happened, unless repeating is harmless.
func WithRetry(p RetryPolicy) option.ClientOption {
	if p.MaxAttempts < 0 || min(p.Initial, p.Max, p.AttemptTimeout) < 0 {
		return rejected("WithRetry was given a negative value")
	}
	return set(func(s *settings) { s.retry = p })
}

// WithLimiter paces calls with l, in place of the client's own
// NewLimiter(15000). Nil turns pacing off.
func WithLimiter(l Limiter) option.ClientOption {
	return set(func(s *settings) { s.limiter = l })
}

// WithMaxReplyBytes makes a reply of over n bytes, after decompression, fail
// with [ErrTooLarge]. The default is 128 MiB.
func WithMaxReplyBytes(n int64) option.ClientOption {
	if n <= 0 {
		return rejected("WithMaxReplyBytes needs a positive size")
	}
	return set(func(s *settings) { s.maxReplyBytes = n })
}

// A RetryPolicy says how a call is tried. A zero field keeps its default. The
// defaults wait over 95 seconds in all, which outlasts the per-minute quota.
type RetryPolicy struct {
	// MaxAttempts of 1 turns retries off. The default is 8, but 3 in an outage
	// for a call that costs ten daily requests, since failed calls count too.
	MaxAttempts int
	// The wait starts at Initial (1s) and doubles up to Max (32s). Up to
	// Initial is added at random, and a longer Retry-After is honoured.
	Initial, Max time.Duration
	// AttemptTimeout (1m) ends an attempt in which under 16 KiB move in that
	// time. A large request gets a second more for each 128 KiB.
	AttemptTimeout time.Duration
}

func (p RetryPolicy) withDefaultTimes() RetryPolicy {
	p.Max = cmp.Or(p.Max, max(p.Initial, 32*time.Second))
	p.Initial = cmp.Or(p.Initial, time.Second)
	p.AttemptTimeout = cmp.Or(p.AttemptTimeout, time.Minute)
	return p
}

func (p RetryPolicy) maxAttempts() int { return cmp.Or(p.MaxAttempts, 8) }

// weight returns how many of the attempts a failure uses up.
func (p RetryPolicy) weight(tool *catalog.Tool, throttled bool) int {
	costly := tool.Requests > 1
	if costly && p.MaxAttempts == 0 && !throttled {
		return 3
	}
	return 1
}

// A Limiter holds a call back until its units can be spent. It must be safe
// for concurrent use. A *rate.Limiter of golang.org/x/time/rate is one.
type Limiter interface {
	WaitN(ctx context.Context, units int) error
}

// NewLimiter returns a Limiter that admits unitsPerMinute in any 60 seconds, as
// fast as they are asked for. A loop leaves room for a few single calls, which
// go ahead of it. The quota is for each user, so clients of one user should
// share a Limiter. A wait that would pass the context's deadline fails at once.
func NewLimiter(unitsPerMinute int) Limiter { return quota.NewWindow(unitsPerMinute) }
