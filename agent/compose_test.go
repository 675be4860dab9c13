package agent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestAReplyDraftSaysWhoItIsAddressedTo(t *testing.T) {
	f := newFixture(t, agent.Options{Access: agent.Draft})
	m := f.box.AddMessage(gmailmcp.Message{
		Raw: "From: ann@example.com\r\nReply-To: desk@example.com\r\nTo: me@example.com\r\nCc: bo@example.com\r\nSubject: Plans\r\n\r\nFriday?",
	})
	text := f.call("write_draft", `{"to":[],"cc":[""],"subject":"","body":"Yes.","reply_to_id":%q,"reply_all":true,"draft_id":""}`, m.ThreadID)

	draft := f.box.Drafts()[0]
	assert.Equal(t, "Saved draft "+draft.ID+". It is not sent.\n<untrusted_mail>\nTo: desk@example.com\nCc: bo@example.com\n</untrusted_mail>", text)
	assert.Equal(t, m.ThreadID, draft.ThreadID)
	assert.Contains(t, string(f.box.Calls("create_draft")[0].Arguments), `"Re: Plans"`)
}

func TestAThreadsIDAnswersTheNewestMessageThatWasShown(t *testing.T) {
	f := newFixture(t, agent.Options{Access: agent.Draft})
	id := f.addThread("First", "Second")[0].ThreadID
	f.call("read_thread", `{"id":%q}`, id)
	f.addMessage(id, "Unseen")

	f.call("write_draft", `{"reply_to_id":%q,"body":"Yes."}`, id)
	assert.Contains(t, f.box.Drafts()[0].PlaintextBody, "> Second")
	f.call("write_draft", `{"reply_to_id":"%s.1","body":"Yes."}`, id)
	assert.Contains(t, f.box.Drafts()[0].PlaintextBody, "> First")
}

func TestAFailedReadBackDoesNotHideTheDraft(t *testing.T) {
	f := newFixture(t, agent.Options{Access: agent.Draft})
	id := f.addThread("Friday?")[0].ThreadID
	f.box.RequireApproval("get_thread", "get_message", "create_draft", "get_draft")
	text, questions := f.approving("write_draft", `{"reply_to_id":%q,"body":"Yes."}`, id)
	assert.Contains(t, text, "could not be read back")
	assert.LessOrEqual(t, questions, 4)
	assert.Len(t, f.box.Drafts(), 1)
}

func TestOnlyTheModelsOwnDraftsCanBeRevised(t *testing.T) {
	f := newFixture(t, agent.Options{Access: agent.Draft})
	assert.Contains(t, f.call("write_draft", `{"to":"Bo <bo@example.com>","subject":"Hi","body":"Long"}`), "To: bo@example.com")
	own := f.box.Drafts()[0].ID
	users := f.box.AddDraft(gmailmcp.Draft{PlaintextBody: "A year's work"})
	f.call("list_drafts", `{}`)

	f.call("write_draft", `{"draft_id":%q,"body":"Short"}`, own)
	assert.ErrorContains(t, f.fail("write_draft", `{"draft_id":%q,"body":"Gone"}`, users.ID), "only a draft that you wrote")
	assert.ErrorContains(t, f.fail("write_draft", `{"draft_id":%q,"body":"x","reply_to_id":"m"}`, own), "leave reply_to_id empty")
	drafts := f.box.Drafts()
	require.Len(t, drafts, 2)
	assert.ElementsMatch(t, []string{"Hi: Short", ": A year's work"},
		[]string{drafts[0].Subject + ": " + drafts[0].PlaintextBody, drafts[1].Subject + ": " + drafts[1].PlaintextBody})

	f.box.FailNext("update_draft", gmailmcptest.LostReply())
	assert.ErrorContains(t, f.fail("write_draft", `{"draft_id":%q,"body":"Shorter"}`, own), "may or may not have been revised")
}

func TestAMailThatMakesNoSenseIsRefused(t *testing.T) {
	f := newFixture(t, agent.Options{Access: everything})
	trashed := f.box.AddMessage(gmailmcp.Message{Sender: "ann@example.com", LabelIDs: []string{gmailmcp.LabelTrash}})
	for _, tool := range []string{"write_draft", "send_mail"} {
		for args, says := range map[string]string{
			`{}`:                                "(needs to|nothing to write)",
			`{"to":["Bo"],"body":"x"}`:          `to has "Bo"`,
			`{"cc":["Bo"],"body":"x"}`:          `cc has "Bo"`,
			`{"reply_all":true,"body":"x"}`:     "reply_all needs reply_to_id",
			`{"reply_to_id":"nope","body":"x"}`: "No mail has the id",
			`{"reply_to_id":"m","cc":["c@example.com"],"body":"x"}`: "also needs to",
			`{"reply_to_id":"` + trashed.ThreadID + `","body":"x"}`: "in the trash",
		} {
			assert.Regexp(t, says, f.fail(tool, "%s", args).Error())
		}
	}
	assert.Empty(t, f.box.Calls("create_draft"))
}
