package gmailmcptest_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestTrashingAlwaysAsksWithOnlyTheOnceChoices(t *testing.T) {
	for tool, arguments := range map[string]string{
		"trash_thread":                  `{"threadId":"m"}`,
		"trash_message":                 `{"messageId":"m"}`,
		"apply_sensitive_thread_label":  `{"threadId":"m","labelOption":"TRASH"}`,
		"apply_sensitive_message_label": `{"messageId":"m","labelOption":"TRASH"}`,
	} {
		t.Run(tool, func(t *testing.T) {
			box, c := open(t)
			box.AddMessage(gmailmcp.Message{ID: "m"})
			_, first := post(box, tool, arguments)
			assert.Contains(t, first, `"enum":["ALLOW_ONCE","DENY_ONCE"]`)
			assert.Empty(t, search(t, box, "in:trash"))

			require.NoError(t, c.CallTool(t.Context(), tool, json.RawMessage(arguments), nil))
			assert.Equal(t, list("m"), search(t, box, "in:trash"))
			_, again := post(box, tool, arguments)
			assert.Contains(t, again, "input_required")
		})
	}
}

func TestOfTheOtherToolsOnlyCreatingAFilterAsksByDefault(t *testing.T) {
	var user person
	box, c := open(t, user.answering(gmailmcp.AllowOnce))
	ctx := t.Context()
	box.AddMessage(gmailmcp.Message{ID: "m"})

	must(c.SearchThreads(ctx, nil))
	must(c.GetMessage(ctx, &gmailmcp.GetMessageRequest{MessageID: "m"}))
	must(c.SendMessage(ctx, &gmailmcp.SendMessageRequest{To: list(ann), Body: "Hi"}))
	require.NoError(t, c.ApplySensitiveThreadLabel(ctx, "m", gmailmcp.SensitiveSpam))
	assert.Empty(t, user.asked)

	must(c.CreateFilter(ctx, &gmailmcp.CreateFilterRequest{
		Criteria: gmailmcp.FilterCriteria{From: ann},
		Action:   gmailmcp.FilterAction{AddLabelIDs: list(starred)},
	}))
	assert.Len(t, user.asked, 1)
}

func TestAlwaysIsRememberedForWhatItCovers(t *testing.T) {
	for _, tc := range []struct {
		choice          gmailmcp.Choice
		tool, arguments string
		wantQuestions   int
	}{
		{choice: gmailmcp.AllowOnce, tool: "create_draft", arguments: `{"to":[%q]}`, wantQuestions: 3},
		{choice: gmailmcp.AllowAudienceAlways, tool: "create_draft", arguments: `{"to":[%q]}`, wantQuestions: 2},
		{choice: gmailmcp.AllowResourceAlways, tool: "get_message", arguments: `{"messageId":%q}`, wantQuestions: 2},
		{choice: gmailmcp.AllowToolAlways, tool: "get_message", arguments: `{"messageId":%q}`, wantQuestions: 1},
	} {
		var user person
		box, c := open(t, user.answering(tc.choice))
		box.RequireApproval(tc.tool)
		box.AddMessage(gmailmcp.Message{ID: ann})
		box.AddMessage(gmailmcp.Message{ID: bo})
		for _, target := range list(ann, ann, bo) {
			arguments := json.RawMessage(fmt.Sprintf(tc.arguments, target))
			require.NoError(t, c.CallTool(t.Context(), tc.tool, arguments, nil))
		}
		assert.Len(t, user.asked, tc.wantQuestions, tc.choice)
	}
}

const allowOnce = `{"action":"accept","content":{"approval_choice":"ALLOW_ONCE"}}`

// answerTo returns the members that follow the arguments in a call that answers a question.
func answerTo(question, response string) string {
	_, state, _ := strings.Cut(strings.TrimRight(question, "}"), `"requestState":`)
	return `,"requestState":` + state + `,"inputResponses":{"approval_choice":` + response + `}`
}

func TestAnAnswerMustFitItsQuestion(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.RequireApproval("create_draft")
	answer := func(arguments, response string) string {
		_, question := post(box, "create_draft", `{"subject":"a"}`)
		_, body := post(box, "create_draft", arguments+answerTo(question, response))
		return body
	}
	assert.Contains(t, answer(`{"subject":"b"}`, allowOnce), "another call")
	assert.Contains(t, answer(`{"subject":"a"}`, `{"action":"accept"}`), "not one of the choices")
	assert.Contains(t, answer(`{"subject":"a"}`, `{"action":"cancel"}`), "UserDeniedAction")
	assert.Empty(t, box.Drafts())
	answer(`{ "subject": "\u0061" }`, allowOnce)
	assert.Len(t, box.Drafts(), 1)
}

func TestUnattendedListingsWithholdUntilSomeoneAnswersAlways(t *testing.T) {
	box, job := open(t, option.WithEndpoint(gmailmcp.UnattendedEndpoint))
	box.AddMessage(gmailmcp.Message{})
	box.AddDraft(gmailmcp.Draft{})
	box.RequireApproval("search_threads", "list_drafts")
	waiting := []gmailmcp.OmittedReasonCount{{Reason: gmailmcp.OmissionDataProtectionPolicy, OmittedCount: 1}}
	assert.Equal(t, waiting, must(job.SearchThreads(t.Context(), nil)).OmittedContent.OmittedReasonCounts)
	assert.Equal(t, waiting, must(job.ListDrafts(t.Context(), nil)).OmittedContent.OmittedReasonCounts)

	attended := connect(t, box, new(person).answering(gmailmcp.AllowToolAlways))
	must(attended.SearchThreads(t.Context(), nil))
	assert.Len(t, must(job.SearchThreads(t.Context(), nil)).Threads, 1)
}

func TestOtherUnattendedCallsCanAsk(t *testing.T) {
	box, job := open(t, option.WithEndpoint(gmailmcp.UnattendedEndpoint), gmailmcp.WithApprover(nil))
	box.AddMessage(gmailmcp.Message{ID: "m"})
	box.RequireApproval("get_message")

	assert.ErrorIs(t, errOf(job.GetMessage(t.Context(), &gmailmcp.GetMessageRequest{MessageID: "m"})), gmailmcp.ErrApprovalRequired)
	assert.ErrorIs(t, job.TrashThread(t.Context(), "m"), gmailmcp.ErrApprovalRequired)
}

func TestTheUnattendedEndpointLacksFiveTools(t *testing.T) {
	box, job := open(t, option.WithEndpoint(gmailmcp.UnattendedEndpoint))
	assert.Len(t, must(job.ListTools(t.Context())), 25)
	assert.Error(t, errOf(job.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{To: list(ann), Body: "Hi"})))
	assert.Empty(t, box.Sent())
}

func TestAClientThatCannotBeAskedGetsNoMail(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{ID: "m"})
	box.RequireApproval("search_threads", "get_message")
	withoutElicitation := list(`"elicitation":{}`, ``)

	_, listing := post(box, "search_threads", `{}`, withoutElicitation...)
	assert.Contains(t, listing, "DATA_PROTECTION_POLICY")
	_, read := post(box, "get_message", `{"messageId":"m"}`, withoutElicitation...)
	assert.Contains(t, read, "-32021")
}
