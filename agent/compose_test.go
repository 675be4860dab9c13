package agent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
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
	f.call("search_mail", `{}`)
	f.call("read_thread", `{"id":%q}`, id)
	f.addMessage(id, "Unseen")

	f.call("write_draft", `{"reply_to_id":%q,"body":"Yes."}`, id)
	assert.Contains(t, f.box.Drafts()[0].PlaintextBody, "> Second")
	f.call("write_draft", `{"reply_to_id":"%s.1","body":"Yes."}`, id)
	assert.Contains(t, f.box.Drafts()[0].PlaintextBody, "> First")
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
			`{"reply_to_id":"` + trashed.ThreadID + `","body":"x"}`: "in the trash",
		} {
			assert.Regexp(t, says, f.fail(tool, "%s", args).Error())
		}
	}
	assert.Empty(t, f.box.Calls("create_draft"))
}
