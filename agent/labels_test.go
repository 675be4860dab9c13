package agent_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
)

func TestLabelsGoByName(t *testing.T) {
	f := newFixture(t, agent.Options{Access: agent.Label})
	tax := f.box.AddLabel("Tax Returns")
	id := f.addThread("One")[0].ThreadID
	f.call("search_mail", `{}`)

	text := f.call("change_labels", `{"ids":[%q],"add":["tax-returns","Receipts"],"remove":["Inbox","unread"]}`, id)
	assert.Equal(t, "Added tax-returns, Receipts and removed Inbox, unread on 1 thread.\nCreated label: Receipts.", text)
	assert.Equal(t, []string{tax + " " + f.box.AddLabel("Receipts")}, f.labels(id))
	assert.Contains(t, f.call("read_thread", `{"id":%q}`, id), `Labels: "Tax Returns", Receipts`)
	assert.Contains(t, f.call("list_labels", `{}`), `"Tax Returns": 1 thread, 0 unread`)
	assert.Equal(t, 1, f.requests(func() { f.call("change_labels", `{"ids":[%q],"remove":["receipts"]}`, id) }))
}

func TestARenamedLabelShowsItsNewNameInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, agent.Options{})
		label := f.box.AddLabel("Old")
		id := f.box.AddMessage(gmailmcp.Message{LabelIDs: []string{label}}).ThreadID
		assert.Contains(t, f.call("read_thread", `{"id":%q}`, id), "Labels: Old")
		_, err := f.client.UpdateLabel(t.Context(), &gmailmcp.UpdateLabelRequest{LabelID: label, DisplayName: "New"})
		require.NoError(t, err)
		time.Sleep(5 * time.Minute)
		assert.Contains(t, f.call("read_thread", `{"id":%q}`, id), "Labels: New")
	})
}

func TestABadNameChangesAndCreatesNothing(t *testing.T) {
	f := newFixture(t, agent.Options{Access: agent.Label})
	id := f.addThread("One")[0].ThreadID
	f.call("search_mail", `{}`)
	for change, says := range map[string]string{
		`"add":["New","Trash"]`:              "You cannot trash",
		`"add":["New","spam"]`:               "to or from spam",
		`"add":["New","Junk"]`:               "to or from spam",
		`"add":["New","Archive"]`:            "remove INBOX",
		`"add":["New","read"]`:               "remove UNREAD",
		`"add":["New","star"]`:               "add STARRED",
		`"add":["New","SENT"]`:               "Only Gmail",
		`"add":["New"],"remove":["Missing"]`: "list_labels has the names",
		`"add":["inbox"],"remove":["INBOX"]`: "both add and remove",
		`"add":[" "]`:                        "must hold 1 to 20",
	} {
		assert.ErrorContains(t, f.fail("change_labels", `{"ids":[%q],%s}`, id, change), says)
	}
	assert.Empty(t, f.box.Calls("create_label", "update_message_labels"))
}
