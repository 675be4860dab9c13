package gmailmcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"gmailmcp.example/gmailmcp/internal/mcp"
)

// An Approver puts the endpoint's question to a person and returns one of the
// choices on offer. It may be called concurrently. To leave the question for
// later, it returns [ErrApprovalRequired].
type Approver func(ctx context.Context, a *Approval) (Choice, error)

// A Choice is an answer to an [Approval].
type Choice string

// The known choices. Expect others. The endpoint remembers the "always" ones.
const (
	AllowOnce           Choice = "ALLOW_ONCE"
	DenyOnce            Choice = "DENY_ONCE"
	AllowToolAlways     Choice = "ALLOW_TOOL_ALWAYS"
	AllowResourceAlways Choice = "ALLOW_RESOURCE_ALWAYS"
	AllowAudienceAlways Choice = "ALLOW_AUDIENCE_ALWAYS"
	AllowOwnerAlways    Choice = "ALLOW_OWNER_ALWAYS"
)

// An ApprovalOption is a choice with the words to show for it.
type ApprovalOption struct {
	Choice Choice `json:"choice"`
	Title  string `json:"title"`
}

// An Approval is a question that the endpoint asks before it runs a call.
//
// It survives encoding/json, so another process can answer it later with
// [ContextWithAnswer]. It holds mail: store it as you would store mail.
type Approval struct {
	// ID is unique and survives storage. Claim it, to answer only once.
	ID string
	// Tool and Arguments are the call to make again. For the read that
	// [Client.UpdateDraft] makes first, they are those of the update.
	Tool      string
	Arguments json.RawMessage
	Question  string
	// Detail is Markdown that quotes mail. Do not trust it.
	Detail  string
	Options []ApprovalOption

	resume resumption
}

// A resumption is what it takes to send the call again with an answer.
type resumption struct {
	Call  string    `json:"call"` // see fingerprint
	Input mcp.Input `json:"input"`
	Key   string    `json:"key"`
	Field string    `json:"field"`
	// Others holds the run's answers for other calls.
	Others []answer `json:"others,omitempty"`
}

const approvalVersion = 1

// storedApproval is the JSON form. Released versions of it must keep opening.
type storedApproval struct {
	Version   int              `json:"version"`
	ID        string           `json:"id"`
	Tool      string           `json:"tool"`
	Arguments json.RawMessage  `json:"arguments"`
	Question  string           `json:"question"`
	Detail    string           `json:"detail"`
	Options   []ApprovalOption `json:"options"`
	Resume    resumption       `json:"resume"`
}

// MarshalJSON writes a, with the endpoint's state and a format version.
func (a Approval) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedApproval{approvalVersion, a.ID, a.Tool, a.Arguments, a.Question, a.Detail, a.Options, a.resume})
}

// UnmarshalJSON reads what this or an earlier release wrote.
func (a *Approval) UnmarshalJSON(data []byte) error {
	var s *storedApproval
	switch err := json.Unmarshal(data, &s); {
	case s != nil && s.Version > approvalVersion: // whatever else does not fit
		return fmt.Errorf("gmailmcp: the approval has format version %d, which needs a newer release", s.Version)
	case err != nil || s == nil:
		return err
	case s.Version < 1:
		return errors.New("gmailmcp: not a stored approval: it has no format version")
	}
	*a = Approval{s.ID, s.Tool, s.Arguments, s.Question, s.Detail, s.Options, s.Resume}
	return nil
}

func (a *Approval) offers(choice Choice) bool {
	return slices.ContainsFunc(a.Options, func(o ApprovalOption) bool { return o.Choice == choice })
}

// answered returns what the call must carry to give that choice.
func (a *Approval) answered(choice Choice) (mcp.Input, *Error) {
	if !a.offers(choice) {
		return mcp.Input{}, invalid("choice", "%q is not one that the approval offers", choice)
	}
	return a.resume.Input.With(a.resume.Key, a.resume.Field, string(choice)), nil
}
