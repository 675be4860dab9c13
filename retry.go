package gmailmcp

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"gmailmcp.example/gmailmcp/internal/mcp"
	"gmailmcp.example/gmailmcp/internal/quota"
)

const (
	// maxRetryAfter is the longest that the endpoint can hold up a call. Past
	// it, the caller gets the error and decides.
	maxRetryAfter = 5 * time.Minute
	// slowUpload is the speed, in bytes a second, that a request is given time for.
	slowUpload = 128 << 10
)

// persist makes attempts until one succeeds, brings a question or fails for good.
func (op *operation) persist(ctx context.Context) (*mcp.InputRequired, *Error) {
	backoff := min(op.retry.Initial, op.retry.Max)
	for attempt := 1; ; attempt++ {
		if e := op.pace(ctx); e != nil {
			return nil, e
		}
		if e := op.guard(ctx); e != nil {
			return nil, e
		}
		question, e := op.attempt(ctx, attempt)
		if e == nil {
			return question, nil
		}
		op.uncertain = op.uncertain || e.noVerdict && op.tool.writes()
		if !e.transient || op.uncertain && !op.tool.repeatable() || attempt >= op.retry.MaxAttempts || e.RetryAfter > maxRetryAfter {
			return nil, e
		}
		// Adding the jitter, not drawing the whole wait from it, is what makes
		// the retries outlast the quota's minute every time.
		if err := pause(ctx, max(backoff, e.RetryAfter)+rand.N(op.retry.Initial)); err != nil {
			e.cause, e.pervasive = interrupted{err, e.cause}, true
			return nil, e
		}
		backoff += min(backoff, op.retry.Max-backoff)
	}
}

func (op *operation) pace(ctx context.Context) *Error {
	var err error
	if op.limiter != nil {
		err = op.limiter.WaitN(ctx, op.tool.units)
	}
	switch {
	case ctx.Err() != nil:
		return &Error{cause: ctx.Err(), pervasive: true}
	case err != nil:
		return &Error{kind: ErrRateLimited, cause: err, pervasive: true, Hint: "the client's Limiter held the call back"}
	}
	return nil
}

func (op *operation) attempt(ctx context.Context, number int) (question *mcp.InputRequired, e *Error) {
	attemptCtx, cancel := context.WithTimeout(ctx, op.retry.AttemptTimeout+time.Duration(len(op.args)/slowUpload)*time.Second)
	defer cancel()
	start := time.Now()
	op.spend(op.tool)

	err := op.exchange(attemptCtx)
	outcome, status := "ok", 0
	if failure, ok := errors.AsType[*mcp.Error](err); ok {
		e = op.classify(ctx, failure)
		outcome, status = cmp.Or(e.kind, errFailed).Error(), e.HTTPStatus
	} else if question, ok = errors.AsType[*mcp.InputRequired](err); ok {
		outcome = ErrApprovalRequired.Error()
	}
	// The server's words can quote mail, so only the kind is logged.
	op.logger.LogAttrs(ctx, slog.LevelDebug, "gmailmcp: attempt",
		slog.String("tool", op.name), slog.Int("attempt", number), slog.String("outcome", outcome),
		slog.Int("errorStatus", status), slog.Duration("took", time.Since(start)))
	return question, e
}

var errFailed = errors.New("failed")

// pause waits for d, or fails at once if the deadline would come first.
func pause(ctx context.Context, d time.Duration) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= d {
		return context.DeadlineExceeded
	}
	return quota.Sleep(ctx, d)
}

// interrupted is why retries stopped early, with the cause of the last failure.
type interrupted struct{ why, last error }

func (i interrupted) Error() string { return "no more retries: " + i.why.Error() }

func (i interrupted) Unwrap() error { return errors.Join(i.why, i.last) }
