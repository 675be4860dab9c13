package agent_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

const archive = `{"ids":[%q],"remove":["INBOX"]}`

func TestAChangeLeavesMailThatCameSince(t *testing.T) {
	for _, size := range []int{1, 7} {
		for _, tool := range []string{"search_mail", "read_thread"} {
			f := newFixture(t, agent.Options{Access: agent.Label})
			id := f.addThread(numbered("note", size)...)[0].ThreadID
			f.call(tool, "%s", map[string]string{"read_thread": fmt.Sprintf(`{"id":%q}`, id)}[tool])
			f.addMessage(id, "Came since")

			text := f.call("change_labels", `{"ids":[%q],"add":["STARRED"],"remove":["INBOX","UNREAD"]}`, id)
			f.addMessage(id, "Came later")
			labels := f.labels(id)
			assert.Equal(t, []string{"INBOX UNREAD", "INBOX UNREAD"}, labels[size:])
			for _, shown := range labels[:size] {
				assert.Equal(t, "STARRED", shown)
			}
			if size > 1 {
				assert.Contains(t, text, "Newer mail")
			}
		}
	}
}

func TestAChangeNeedsMailThatWasShown(t *testing.T) {
	f := newFixture(t, agent.Options{Access: agent.Label | agent.Draft})
	unseen := f.addThread("Below the limit")[0].ThreadID
	seen := f.addThread("On top")[0].ThreadID
	f.call("search_mail", `{"limit":1}`)
	f.call("write_draft", `{"reply_to_id":%q,"body":"Naming it is not seeing it."}`, unseen)

	err := f.fail("change_labels", `{"ids":[%q,%q],"add":["New"]}`, seen, unseen)
	assert.ErrorContains(t, err, "read_thread for: "+unseen+". No mail was changed.")
	assert.Empty(t, f.box.Calls("create_label", "update_message_labels"))
}

func TestDelayedMailInsideAThreadStopsAChange(t *testing.T) {
	f := newFixture(t, agent.Options{Access: agent.Label})
	id := f.addThread("One", "Two")[0].ThreadID
	f.call("search_mail", `{}`)
	f.box.AddMessage(gmailmcp.Message{ThreadID: id, Date: time.Now().Add(-time.Hour)})
	assert.ErrorContains(t, f.fail("change_labels", archive, id), "has changed since")

	f.call("read_thread", `{"id":%q}`, id)
	f.call("change_labels", archive, id)
	assert.Equal(t, []string{"UNREAD", "UNREAD", "UNREAD"}, f.labels(id))
}

func TestAMessageIsChangedAloneAndNoRequestIsWasted(t *testing.T) {
	f := newFixture(t, agent.Options{Access: agent.Label})
	messages := f.addThread("One", "Two", "Three")
	id := messages[0].ThreadID
	f.call("read_thread", `{"id":%q}`, id)

	assert.Equal(t, 2, f.requests(func() { f.call("change_labels", `{"ids":["%s.1",%q],"remove":["INBOX"]}`, id, messages[2].ID) }))
	assert.Equal(t, []string{"UNREAD", "INBOX UNREAD", "UNREAD"}, f.labels(id))
	assert.Equal(t, 2, f.requests(func() { f.call("change_labels", archive, id) }), "one look and one change")
}

func TestAFailureMidwaySaysWhichPartHappened(t *testing.T) {
	for state, fault := range map[string]gmailmcptest.Fault{
		"1 of 3 messages changed": gmailmcptest.DailyQuota(),
		"1 of 3 messages changed, except perhaps for one message; repeating is safe": gmailmcptest.LostReply(),
	} {
		f := newFixture(t, agent.Options{Access: agent.Label})
		a, b, c := f.addThread("A")[0].ThreadID, f.addThread("B1", "B2", "B3")[0].ThreadID, f.addThread("C")[0].ThreadID
		f.call("search_mail", `{}`)
		f.box.FailNext("update_message_labels", gmailmcptest.Fault{}, gmailmcptest.Fault{}, fault)

		const args = `{"ids":[%q,%q,%q],"remove":["INBOX"]}`
		err := f.fail("change_labels", args, a, b, c)
		assert.ErrorContains(t, err, fmt.Sprintf("\nDone: %s.\nStopped at %s: %s.\nNot tried: %s.", a, b, state, c))
		assert.Equal(t, []string{"INBOX UNREAD"}, f.labels(c))

		f.call("change_labels", args, a, b, c)
		assert.Equal(t, []string{"UNREAD", "UNREAD", "UNREAD"}, f.labels(b))
	}
}

func TestAChangeAsksEachQuestionOnce(t *testing.T) {
	f := newFixture(t, agent.Options{Access: agent.Label})
	a, b := f.addThread("A1", "A2")[0].ThreadID, f.addThread("B1", "B2")[0].ThreadID
	f.call("search_mail", `{}`)
	f.box.RequireApproval("get_thread", "update_message_labels")

	_, questions := f.approving("change_labels", `{"ids":[%q,%q],"remove":["INBOX"]}`, a, b)
	assert.Equal(t, 6, questions)
	assert.Equal(t, []string{"UNREAD", "UNREAD", "UNREAD", "UNREAD"}, append(f.labels(a), f.labels(b)...))
}

func TestTheModelsOwnReplyIsNotReportedAsUnseenMail(t *testing.T) {
	f := newFixture(t, agent.Options{Access: everything})
	messages := f.addThread("One", "Two")
	id := messages[0].ThreadID
	f.call("search_mail", `{}`)
	f.call("send_mail", thanks, id)
	assert.Equal(t, "Removed INBOX on 1 thread.", f.call("change_labels", archive, id))
	assert.Equal(t, "Added STARRED on 1 thread and 1 message.", f.call("change_labels", `{"ids":[%q,%q],"add":["STARRED"]}`, id, messages[1].ID))
}
