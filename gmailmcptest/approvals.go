package gmailmcptest

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// RequireApproval makes each call of these tools ask a person first, until the
// answer is an "always" that covers it. A question can be answered once, and
// only by the call that brought it.
func (s *Server) RequireApproval(tools ...string) { s.setPolicy(askFirst, tools) }

// Block makes an administrator forbid these tools.
func (s *Server) Block(tools ...string) { s.setPolicy(forbid, tools) }

// ExpireApprovals ends the questions that are open. An answer to one of them
// brings a new question.
func (s *Server) ExpireApprovals() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range s.approvals.open {
		q.expired = true
	}
}

func (s *Server) setPolicy(p policy, tools []string) {
	if mustBeTools(tools...); len(tools) == 0 {
		panic("gmailmcptest: name at least one tool")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range tools {
		s.approvals.policy[name] = p
	}
}

type policy int

const (
	allow policy = iota
	askFirst
	forbid
)

type approvals struct {
	policy map[string]policy    // by tool
	open   map[string]*question // by state
	always map[grant]bool
}

func newApprovals() approvals {
	return approvals{map[string]policy{}, map[string]*question{}, map[grant]bool{}}
}

type question struct {
	call    [sha256.Size]byte
	expired bool
}

// A grant is a choice, with what it would allow from then on.
type grant struct{ choice, title, tool, scope string }

type inputResponse struct {
	Action  string            `json:"action"`
	Content map[string]string `json:"content"`
}

const choiceKey = "approval_choice"

// check returns nil if the call may run, and else a question or a refusal.
func (a *approvals) check(req *request, args *arguments) *reply {
	name := req.Params.Name
	if a.policy[name] == forbid {
		return refusal("Your administrator has blocked this action.", "AdminPolicyBlock")
	}
	if a.policy[name] == allow && req.Params.State == "" {
		return nil
	}
	offered := grantsFor(name, args)
	call := sha256.Sum256(append(encode(args.generic), name...))
	if state := req.Params.State; state != "" {
		q := a.open[state]
		if q == nil || q.call != call {
			return toolError(http.StatusOK, "Invalid request state: it was used already, or belongs to another call.")
		}
		if delete(a.open, state); !q.expired {
			return a.decide(req.Params.Responses[choiceKey], offered)
		}
	}
	switch canAsk := !req.unattended && req.Params.Meta.Capabilities.Elicitation != nil; {
	case req.Params.State == "" && slices.ContainsFunc(offered, func(g grant) bool { return a.always[g] }):
		return nil
	case !canAsk && (name == "search_threads" || name == "list_drafts"):
		args.withholdAll = true
		return nil
	case !canAsk:
		return protocolError(-32021, "This action requires user confirmation, which cannot be asked for here.")
	}
	state := rand.Text()
	a.open[state] = &question{call: call}
	return &reply{status: http.StatusOK, Result: &result{ResultType: "input_required", State: state, Questions: form(req, args, offered)}}
}

func grantsFor(tool string, args *arguments) []grant {
	grants := []grant{{choice: "ALLOW_ONCE", title: "Allow once"}}
	if to := slices.Concat(args.To, args.Cc, args.Bcc); len(to) > 0 {
		slices.Sort(to)
		grants = append(grants, grant{"ALLOW_AUDIENCE_ALWAYS", "Always allow for these recipients", tool, strings.Join(to, ",")})
	} else if id := cmp.Or(args.ThreadID, args.MessageID, args.DraftID); id != "" {
		grants = append(grants, grant{"ALLOW_RESOURCE_ALWAYS", "Always allow for this mail", tool, id})
	}
	return append(grants, grant{choice: "ALLOW_TOOL_ALWAYS", title: "Always allow this tool", tool: tool}, grant{choice: "DENY_ONCE", title: "Refuse"})
}

func (a *approvals) decide(answer inputResponse, offered []grant) *reply {
	choice := answer.Content[choiceKey]
	if choice == "DENY_ONCE" || answer.Action == "decline" || answer.Action == "cancel" {
		return refusal("The user declined this action.", "UserDeniedAction")
	}
	i := slices.IndexFunc(offered, func(g grant) bool { return g.choice == choice })
	if i < 0 || answer.Action != "accept" {
		return toolError(http.StatusOK, "Invalid answer: it is not one of the choices.")
	}
	a.always[offered[i]] = strings.HasSuffix(choice, "_ALWAYS")
	return nil
}

func refusal(text, reason string) *reply {
	rep := toolError(http.StatusOK, text)
	rep.Result.Meta = fmt.Appendf(nil, `{"google.com/error":{"code":400,"message":%s,"status":"FAILED_PRECONDITION",`+
		`"details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":%s,"domain":"mcp.googleapis.com"}]}}`, encode(text), encode(reason))
	return rep
}

func form(req *request, args *arguments, offered []grant) json.RawMessage {
	var choices, titles, detail []string
	for _, g := range offered {
		choices, titles = append(choices, g.choice), append(titles, g.title)
	}
	for _, line := range [][2]string{
		{"To", strings.Join(slices.Concat(args.To, args.Cc, args.Bcc), ", ")}, {"Subject", args.Subject},
		{"Search", args.Query}, {"Mail", cmp.Or(args.ThreadID, args.MessageID, args.DraftID)},
	} {
		if line[1] != "" {
			detail = append(detail, "**"+line[0]+":** "+line[1])
		}
	}
	title := fmt.Sprintf("May %s use %s?", cmp.Or(req.Params.Meta.Client.Name, "this app"), req.Params.Name)
	return fmt.Appendf(nil, `{%[1]s:{"method":"elicitation/create","params":{"mode":"form","message":%[2]s,"requestedSchema":`+
		`{"type":"object","required":[%[1]s],"properties":{%[1]s:{"type":"string","title":%[3]s,"enum":%[4]s,"enumNames":%[5]s}}}}}}`,
		encode(choiceKey), encode(strings.Join(detail, "  \n")), encode(title), encode(choices), encode(titles))
}
