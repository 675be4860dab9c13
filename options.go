package gmailmcp

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"google.golang.org/api/option"
	"google.golang.org/api/option/internaloption"

	"gmailmcp.example/gmailmcp/internal/mcp"
	"gmailmcp.example/gmailmcp/internal/quota"
)

const (
	libraryName    = "gmailmcp"
	libraryVersion = "0.1.0"
	userUnits      = 15000 // a minute, for each user and project
)

type settings struct {
	approver      Approver
	readOnly      bool
	application   mcp.Application
	retry         RetryPolicy
	limiter       Limiter
	maxReplyBytes int64
}

// A setting is one of our options in a form that fits in Google's list.
type setting struct {
	internaloption.EmbeddableAdapter
	apply func(*settings)
}

func newSettings(opts []option.ClientOption) settings {
	s := settings{
		application:   mcp.Application{Name: libraryName, Version: libraryVersion},
		limiter:       NewLimiter(userUnits),
		maxReplyBytes: 128 << 20,
	}
	for _, o := range opts {
		if o, ok := o.(*setting); ok {
			o.apply(&s)
		}
	}
	s.retry = RetryPolicy{
		MaxAttempts:    cmp.Or(s.retry.MaxAttempts, 8),
		Initial:        cmp.Or(s.retry.Initial, time.Second),
		Max:            cmp.Or(s.retry.Max, max(s.retry.Initial, 32*time.Second)),
		AttemptTimeout: cmp.Or(s.retry.AttemptTimeout, time.Minute),
	}
	return s
}

// forGoogle puts our defaults under the caller's options and takes the logger
// out of them, because Google's auth layer logs tokens in full.
func forGoogle(opts []option.ClientOption, readOnly bool) (*slog.Logger, []option.ClientOption) {
	scope := ScopeModify
	if readOnly {
		scope = ScopeReadonly
	}
	defaults := []option.ClientOption{
		internaloption.WithDefaultEndpointTemplate(DefaultEndpoint),
		internaloption.WithDefaultScopes(scope),
		option.WithUserAgent(libraryName + "/" + libraryVersion),
	}
	silence := []option.ClientOption{option.WithLogger(slog.New(slog.DiscardHandler))}
	return internaloption.GetLogger(opts), slices.Concat(defaults, opts, silence)
}

// unvalidated lets Google's options be read in a mix that it would refuse to dial with.
var unvalidated = internaloption.SkipDialSettingsValidation()

// WithApprover sets who answers the endpoint's questions. Without one, a call
// that needs approval fails with [ErrApprovalRequired].
func WithApprover(a Approver) option.ClientOption {
	return &setting{apply: func(s *settings) { s.approver = a }}
}

// WithReadOnly makes every write fail with [ErrReadOnly] without being sent.
func WithReadOnly() option.ClientOption {
	return &setting{apply: func(s *settings) { s.readOnly = true }}
}

// WithApplication names the program. Google shows the name in its questions.
func WithApplication(name, version string) option.ClientOption {
	return &setting{apply: func(s *settings) { s.application = mcp.Application{Name: name, Version: version} }}
}

// WithRetry sets how often and how patiently calls are tried. No policy makes
// the client repeat a write that may have happened, unless repeating is harmless.
func WithRetry(p RetryPolicy) option.ClientOption {
	return &setting{apply: func(s *settings) { s.retry = p }}
}

// WithLimiter paces calls with l, in place of the client's own
// NewLimiter(15000). Nil turns pacing off.
func WithLimiter(l Limiter) option.ClientOption {
	return &setting{apply: func(s *settings) { s.limiter = l }}
}

// WithMaxReplyBytes makes a reply of over n bytes, after decompression, fail
// with [ErrTooLarge]. The default is 128 MiB.
func WithMaxReplyBytes(n int64) option.ClientOption {
	return &setting{apply: func(s *settings) { s.maxReplyBytes = n }}
}

// A RetryPolicy says how a call is tried. A zero field keeps its default. The
// defaults wait over 95 seconds in all, which outlasts the per-minute quota.
type RetryPolicy struct {
	// MaxAttempts is 8 by default. 1 turns retries off.
	MaxAttempts int
	// The wait starts at Initial (1s) and doubles up to Max (32s). Up to
	// Initial is added at random, and a longer Retry-After is honoured.
	Initial, Max time.Duration
	// AttemptTimeout (1m) ends an attempt that stalls. A large request gets a
	// second more for each 128 KiB.
	AttemptTimeout time.Duration
}

// A Limiter holds a call back until its units can be spent. It must be safe
// for concurrent use. A *rate.Limiter of golang.org/x/time/rate is one.
type Limiter interface {
	WaitN(ctx context.Context, units int) error
}

// NewLimiter returns a Limiter that admits unitsPerMinute in any 60 seconds, as
// fast as they are asked for. The quota is for each user, so clients of one
// user should share a Limiter. A wait that would pass the context's deadline
// fails at once.
func NewLimiter(unitsPerMinute int) Limiter { return quota.NewWindow(unitsPerMinute) }
