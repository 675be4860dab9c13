package gmailmcp

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"gmailmcp.example/gmailmcp/internal/mcp"
)

// ContextWithAnswer answers a stored approval. Run the same method or loop again
// under the context that it returns, or call
//
//	client.CallTool(ctx, a.Tool, a.Arguments, &result)
//
// The one call with that tool and those arguments carries the answer, once. A
// second such write fails with [ErrApprovalStale], a denial with [ErrDenied] and
// a choice that was not offered with [ErrInvalidArgument], all without a
// request. A context can hold several answers.
//
// The run may stop at another question, whose approval remembers this run's
// answers. A loop starts again from the top, where whatever asked before asks
// again: move it on with its PageToken or Skip.
func ContextWithAnswer(ctx context.Context, a *Approval, choice Choice) context.Context {
	if a == nil || a.resume.Call == "" {
		return withAnswers(ctx, &heldAnswer{refusal: invalid("approval", "did not come from the endpoint, or lost its state in storage")})
	}
	input, refusal := a.answered(choice)
	given := answer{ID: a.ID, Tool: a.Tool, Call: a.resume.Call, Input: input, Denied: strings.HasPrefix(string(choice), "DENY")}
	held := []*heldAnswer{{answer: given, refusal: refusal}}
	for _, other := range a.resume.Others {
		h := &heldAnswer{answer: other}
		h.used.Store(other.Used)
		held = append(held, h)
	}
	return withAnswers(ctx, held...)
}

// An answer is a person's choice, bound to the one call that it was given for.
type answer struct {
	ID     string    `json:"id"`
	Tool   string    `json:"tool"`
	Call   string    `json:"call"`
	Input  mcp.Input `json:"input,omitzero"`
	Denied bool      `json:"denied,omitzero"`
	Used   bool      `json:"used,omitzero"` // when it was stored
}

type heldAnswer struct {
	answer
	refusal *Error // why it is no answer at all
	used    atomic.Bool
}

type answersKey struct{}

// heldAnswers returns the context's answers, newest first.
func heldAnswers(ctx context.Context) []*heldAnswer {
	held, _ := ctx.Value(answersKey{}).([]*heldAnswer)
	return held
}

func withAnswers(ctx context.Context, held ...*heldAnswer) context.Context {
	all := slices.Clone(held)
	for _, older := range heldAnswers(ctx) {
		// An answer can arrive twice, by itself and inside a later approval.
		// It must stay one answer, to be used once.
		if i := slices.IndexFunc(all, func(h *heldAnswer) bool { return h.ID == older.ID }); i < 0 {
			all = append(all, older)
		} else if older.used.Load() {
			all[i] = older
		}
	}
	return context.WithValue(ctx, answersKey{}, all)
}

// otherAnswers returns what a later run must know of the answers to other
// calls: the unused ones, to get on, and the denials and used ones, not to write
// against a person's word or twice.
func (op *operation) otherAnswers(ctx context.Context, call string) []answer {
	var others []answer
	for _, h := range heldAnswers(ctx) {
		switch {
		case h.refusal != nil || h.Call == call:
		case !h.used.Load(), op.outer != nil && h == op.outer.unspentAnswer():
			others = append(others, h.answer)
		case toolNamed(h.Tool).writes():
			others = append(others, answer{ID: h.ID, Tool: h.Tool, Call: h.Call, Used: true})
		}
	}
	return others
}

// claimAnswer takes the context's answer for this call, if it has one.
func (op *operation) claimAnswer(ctx context.Context) *Error {
	held := heldAnswers(ctx)
	if len(held) == 0 {
		return nil
	}
	call, spent := fingerprint(op.name, op.args), false
	for _, h := range held {
		if unusable := h.refusal != nil && h.Call == ""; h.Call != call && !unusable {
			continue
		}
		if h.refusal != nil {
			return new(*h.refusal)
		}
		if h.Denied { // The state may be long gone, so the endpoint is not trusted to hold back a call that we send.
			return &Error{kind: ErrDenied}
		}
		if spent = true; h.used.CompareAndSwap(false, true) && op.firstUse(h) {
			op.held, op.input = h, h.Input
			return nil
		}
	}
	// After an "always", the endpoint would run the write again without asking.
	if spent && op.tool.writes() {
		return &Error{kind: ErrApprovalStale, Message: "the answer for this call has been used", Hint: "nothing was sent this time"}
	}
	return nil
}

// firstUse catches a write that is answered again under a new context.
func (op *operation) firstUse(h *heldAnswer) bool {
	if !op.tool.writes() {
		return true
	}
	_, again := op.spent.LoadOrStore(h.ID, struct{}{})
	return !again
}

// unspentAnswer returns the answer that op took, if nothing has come of it, not
// even a further question.
func (op *operation) unspentAnswer() *heldAnswer {
	if op.held == nil || op.uncertain || op.input.State != op.held.Input.State {
		return nil
	}
	return op.held
}

func (op *operation) releaseAnswer() {
	op.spent.Delete(op.held.ID)
	op.held.used.Store(false)
}

// fingerprint identifies a call by what its arguments mean, since storage may
// reorder or escape them. Stored approvals hold it, so it must never change.
func fingerprint(tool string, arguments []byte) string {
	canonical := jsontext.Value(bytes.Clone(arguments))
	_ = canonical.Canonicalize(jsontext.CanonicalizeRawInts(false)) // If it fails, the bytes stand for themselves.
	hash := sha256.New()
	hash.Write([]byte(tool + "\n"))
	hash.Write(canonical)
	return hex.EncodeToString(hash.Sum(nil))
}
