package gmailmcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gmailmcp.example/gmailmcp/internal/mcp"
)

// A request is the arguments of a tool.
type request interface {
	// check refuses what the endpoint would refuse or ignore, and puts the
	// rest in its clean form. It is called on a copy of the caller's request.
	check() *Error
}

// A guarded request must look at the mailbox before it is sent.
type guarded interface {
	guard(ctx context.Context, op *operation) *Error
}

// An operation is one call on its way, through all its rounds and attempts.
type operation struct {
	*Client
	name  string
	tool  tool
	args  []byte
	input mcp.Input
	held  *heldAnswer // the stored answer that input began as
	// outer is the caller's own call, if this one is only its guard's read.
	outer *operation
	// exchange makes one attempt and keeps its result.
	exchange  func(context.Context) error
	guarded   guarded
	guardedAt time.Time
	// uncertain says that an attempt at a write may have run.
	uncertain bool
}

func (c *Client) newOperation(name string) *operation {
	return &operation{Client: c, name: name, tool: toolNamed(name)}
}

func call[T any](ctx context.Context, c *Client, name string, req request) (*T, error) {
	return run[T](ctx, c.newOperation(name), req)
}

// run is the road that every tool takes:
//
//	read-only gate, check, encode, guard,
//	approval rounds [ retries [ pace, exchange, classify ] ]
func run[T any](ctx context.Context, op *operation, req request) (*T, error) {
	var result *T
	op.exchange = func(ctx context.Context) (err error) {
		result, err = mcp.Call[T](ctx, &op.mcp, &mcp.Request{Tool: op.name, Arguments: op.args, Input: op.input, Once: op.tool.writes()})
		if r, ok := any(result).(sound); ok && err == nil && !r.sound(op.tool) {
			return &mcp.Error{Stage: mcp.Malformed, Message: "the result is empty, or has null for an item"}
		}
		return err
	}
	if e := op.prepare(ctx, req); e != nil {
		return nil, op.fail(e)
	}
	if e := op.approve(ctx); e != nil {
		return nil, op.fail(e)
	}
	return result, nil
}

// change calls a tool whose result is empty.
func change(ctx context.Context, c *Client, name string, req request) error {
	_, err := call[struct{}](ctx, c, name, req)
	return err
}

// copyOf returns a request that can be changed. Nil is the zero request.
func copyOf[R any](req *R) *R {
	if req == nil {
		return new(R)
	}
	return new(*req)
}

func (op *operation) prepare(ctx context.Context, req request) (e *Error) {
	if op.readOnly && op.tool.writes() {
		return &Error{kind: ErrReadOnly}
	}
	if u, ok := req.(untyped); ok {
		if req, e = u.resolve(op.name, op.tool); e != nil {
			return e
		}
	}
	if e := req.check(); e != nil {
		return e
	}
	if op.args, e = encode(req); e != nil {
		return e
	}
	op.guarded, _ = req.(guarded)
	return op.guard(ctx)
}

// guardFreshness is how long a look at the mailbox holds. After a longer wait,
// for a person or for quota, somebody may have changed it.
const guardFreshness = 5 * time.Second

func (op *operation) guard(ctx context.Context) *Error {
	if op.guarded == nil || time.Since(op.guardedAt) < guardFreshness {
		return nil
	}
	e := op.guarded.guard(ctx, op)
	op.guardedAt = time.Now()
	return e
}

// fail completes the error that the caller gets. A doubt about any attempt
// outlives whatever the later ones said.
func (op *operation) fail(e *Error) error {
	e.Tool = cmp.Or(e.Tool, op.name)
	if !op.uncertain {
		return e
	}
	// ErrUnavailable says that nothing changed, and so invites a second send.
	if e.kind == nil || errors.Is(e.kind, ErrUnavailable) {
		e.kind = ErrOutcomeUnknown
	} else {
		e.kind = fmt.Errorf("%w: %w", ErrOutcomeUnknown, e.kind)
	}
	e.Hint = "it may have happened; " + cmp.Or(op.tool.verify, "it is safe to repeat")
	return e
}
