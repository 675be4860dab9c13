package gmailmcp

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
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
// second such write fails with [ErrApprovalStale], and a choice that was not
// offered with [ErrInvalidArgument]. A context can hold several answers.
//
// The run may stop at another question. That approval keeps the answers not yet
// used, so answering each new one in turn gets to the end.
func ContextWithAnswer(ctx context.Context, a *Approval, choice Choice) context.Context {
	if a == nil || a.resume.Call == "" {
		return withAnswers(ctx, &heldAnswer{refusal: invalid("approval", "did not come from the endpoint, or lost its state in storage")})
	}
	input, refusal := a.answered(choice)
	held := []*heldAnswer{{answer: answer{a.ID, a.Tool, a.resume.Call, input}, refusal: refusal}}
	for _, waiting := range a.resume.Waiting {
		held = append(held, &heldAnswer{answer: waiting})
	}
	return withAnswers(ctx, held...)
}

// An answer is a person's choice, bound to the one call that it was given for.
type answer struct {
	ID    string    `json:"id"`
	Tool  string    `json:"tool"`
	Call  string    `json:"call"`
	Input mcp.Input `json:"input"`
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

// waitingAnswers returns the unused answers, but for those to one call.
func waitingAnswers(ctx context.Context, exceptCall string) []answer {
	var waiting []answer
	for _, h := range heldAnswers(ctx) {
		if h.refusal == nil && !h.used.Load() && h.Call != exceptCall {
			waiting = append(waiting, h.answer)
		}
	}
	return waiting
}

// claimAnswer takes the context's answer for this call, if it has one.
func (op *operation) claimAnswer(ctx context.Context) (*heldAnswer, *Error) {
	held := heldAnswers(ctx)
	if len(held) == 0 {
		return nil, nil
	}
	call, spent := fingerprint(op.name, op.args), false
	for _, h := range held {
		if h.Call != call && h.Call != "" {
			continue
		}
		if h.refusal != nil {
			return nil, new(*h.refusal)
		}
		if spent = true; h.used.CompareAndSwap(false, true) && op.firstUse(h) {
			return h, nil
		}
	}
	// After an "always", the endpoint would run the write again without asking.
	if spent && op.tool.writes() {
		return nil, &Error{kind: ErrApprovalStale, Message: "the answer for this call has been used", Hint: "nothing was sent this time"}
	}
	return nil, nil
}

// firstUse catches a write that is answered again under a new context.
func (op *operation) firstUse(h *heldAnswer) bool {
	if !op.tool.writes() {
		return true
	}
	_, again := op.spent.LoadOrStore(h.ID, struct{}{})
	return !again
}

func (op *operation) releaseAnswer(h *heldAnswer) {
	op.spent.Delete(h.ID)
	h.used.Store(false)
}

// fingerprint identifies a call by what its arguments mean, since storage may
// reorder or escape them. Stored approvals hold it, so it must never change.
func fingerprint(tool string, arguments []byte) string {
	canonical := jsontext.Value(bytes.Clone(arguments))
	_ = canonical.Canonicalize(jsontext.CanonicalizeRawInts(false)) // If it fails, the bytes stand for themselves.
	sum := sha256.Sum256(slices.Concat([]byte(tool+"\n"), canonical))
	return hex.EncodeToString(sum[:])
}
