package gmailmcptest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestALabelIsMadeWithItsParentsAndKeepsWhatAnUpdateLeavesOut(t *testing.T) {
	_, c := open(t)
	ctx := t.Context()
	made := must(c.CreateLabel(ctx, &gmailmcp.CreateLabelRequest{DisplayName: "A/B", ColorPreset: gmailmcp.ColorTeal}))
	assert.NoError(t, errOf(c.LabelByName(ctx, "A")))

	must(c.UpdateLabel(ctx, &gmailmcp.UpdateLabelRequest{LabelID: made.LabelID, DisplayName: "C", LabelListVisibility: gmailmcp.LabelListHide}))
	assert.Equal(t, &gmailmcp.Label{
		LabelID:               made.LabelID,
		Name:                  "C",
		LabelType:             gmailmcp.LabelTypeUser,
		ColorPreset:           gmailmcp.ColorTeal,
		LabelListVisibility:   gmailmcp.LabelListHide,
		MessageListVisibility: gmailmcp.MessageListShow,
	}, must(c.LabelByName(ctx, "C")))
	assert.NoError(t, errOf(c.CreateLabel(ctx, &gmailmcp.CreateLabelRequest{DisplayName: "A/B"})), "the old name is free")
}

func TestNamesThatConflictOrAreReservedAreRefused(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddLabel("Money/Tax Returns")
	other := box.AddLabel("Other")
	for name, want := range map[string]string{
		"money/tax returns":   "exists or conflicts",
		"Money-Tax-Returns":   "exists or conflicts",
		"Money / Tax Returns": "exists or conflicts",
		"Inbox":               "Invalid label name",
		"spam":                "Invalid label name",
		"Drafts":              "Invalid label name",
	} {
		_, created := post(box, "create_label", `{"displayName":`+quote(name)+`}`)
		assert.Contains(t, created, want, name)
		_, renamed := post(box, "update_label", `{"labelId":`+quote(other)+`,"displayName":`+quote(name)+`}`)
		assert.Contains(t, renamed, want, name)
	}
	_, recased := post(box, "update_label", `{"labelId":`+quote(other)+`,"displayName":"OTHER"}`)
	assert.NotContains(t, recased, "isError", "a label does not conflict with itself")
}

func TestCountsFollowTheMail(t *testing.T) {
	box, c := open(t)
	ctx := t.Context()
	type counts struct{ messages, unreadMessages, threads, unreadThreads int }
	countsOf := func(name string) counts {
		l := must(c.LabelByName(ctx, name))
		return counts{messages: l.MessagesTotal, unreadMessages: l.MessagesUnread, threads: l.ThreadsTotal, unreadThreads: l.ThreadsUnread}
	}
	box.AddMessage(gmailmcp.Message{ID: "m", ThreadID: "t"})
	box.AddMessage(gmailmcp.Message{ThreadID: "t"})
	box.AddMessage(gmailmcp.Message{LabelIDs: list(inbox, gmailmcp.LabelCategorySocial)})
	assert.Equal(t, counts{messages: 3, unreadMessages: 2, threads: 2, unreadThreads: 1}, countsOf(inbox))
	assert.Zero(t, countsOf(gmailmcp.LabelCategorySocial), "some labels come without counts")

	require.NoError(t, c.UnlabelMessage(ctx, "m", unread))
	assert.Equal(t, counts{messages: 3, unreadMessages: 1, threads: 2, unreadThreads: 1}, countsOf(inbox))

	require.NoError(t, c.TrashThread(ctx, "t"))
	assert.Equal(t, counts{messages: 1, threads: 1}, countsOf(inbox))

	draft := box.AddDraft(gmailmcp.Draft{ToRecipients: list(bo)})
	assert.Equal(t, counts{messages: 1, threads: 1}, countsOf(gmailmcp.LabelDraft))
	must(c.SendMessage(ctx, &gmailmcp.SendMessageRequest{DraftID: draft.ID}))
	assert.Zero(t, countsOf(gmailmcp.LabelDraft))
	assert.Equal(t, counts{messages: 1, threads: 1}, countsOf(gmailmcp.LabelSent))
}
