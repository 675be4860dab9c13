package gmailmcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"gmailmcp.example/gmailmcp/internal/mcp"
)

// maxRounds is how often one call may come back with a question.
const maxRounds = 5

// approve runs the call, with a stored answer if the context has one for it.
func (op *operation) approve(ctx context.Context) *Error {
	if e := op.claimAnswer(ctx); e != nil {
		return e
	}
	e := op.rounds(ctx)
	if e != nil && op.unspentAnswer() != nil && e.HTTPStatus != http.StatusOK { // With 200, the tool ran and failed.
		op.releaseAnswer()
	}
	return e
}

// rounds repeats the call for as long as it brings a question that gets an answer.
func (op *operation) rounds(ctx context.Context) *Error {
	for round := 0; ; round++ {
		asked, e := op.persist(ctx)
		if asked == nil {
			return e
		}
		if round == maxRounds {
			return &Error{kind: ErrProtocol, Message: fmt.Sprintf("the endpoint still asks for approval after %d rounds", maxRounds)}
		}
		op.input.State = asked.State
		if len(asked.Questions) > 0 {
			if op.input, e = op.ask(ctx, op.newApproval(ctx, asked.Questions)); e != nil {
				return e
			}
		}
	}
}

func (op *operation) ask(ctx context.Context, a *Approval) (mcp.Input, *Error) {
	choice, err := Choice(""), ErrApprovalRequired
	if op.approver != nil {
		choice, err = op.approver(ctx, a)
	}
	switch {
	case errors.Is(err, ErrApprovalRequired):
		// The question quotes mail, and errors get logged, so it is not repeated here.
		e := &Error{kind: ErrApprovalRequired, Approval: a, Hint: "give the client WithApprover, or answer Error.Approval with ContextWithAnswer"}
		if slices.ContainsFunc(a.resume.Others, func(o answer) bool { return o.Tool == op.name && !o.Used && !o.Denied }) {
			e.Hint += "; the context's answer was for other arguments"
		}
		return mcp.Input{}, e
	case err != nil:
		return mcp.Input{}, &Error{Message: "the approver failed", cause: err}
	}
	return a.answered(choice)
}

// newApproval takes the first question that has no answer yet. If they all
// have one, the endpoint is asking anew under an old name.
func (op *operation) newApproval(ctx context.Context, questions []mcp.Question) *Approval {
	q := questions[max(0, slices.IndexFunc(questions, func(q mcp.Question) bool { return op.input.Answers[q.Key].Action == "" }))]
	// The approval names the caller's call, since that is the one to make again.
	call, callers := fingerprint(op.name, op.args), cmp.Or(op.outer, op)
	a := &Approval{
		ID: rand.Text(), Tool: callers.name, Arguments: bytes.Clone(callers.args), Question: q.Title, Detail: q.Message,
		resume: resumption{Call: call, Input: op.input, Key: q.Key, Field: q.Field, Others: op.otherAnswers(ctx, call)},
	}
	for _, o := range q.Options {
		a.Options = append(a.Options, ApprovalOption{Choice(o.Value), cmp.Or(o.Title, o.Value)})
	}
	return a
}
