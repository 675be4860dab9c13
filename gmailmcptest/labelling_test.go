package gmailmcptest_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func labelsOf(box *gmailmcptest.Server, threadID string) (all [][]string) {
	for _, m := range box.Thread(threadID).Messages {
		all = append(all, append([]string{}, m.LabelIDs...))
	}
	return all
}

// Each change is made to a message, which leaves its neighbour alone, and then to the thread.
func TestLabelTrashAndSpam(t *testing.T) {
	const (
		social  = gmailmcp.LabelCategorySocial
		forums  = gmailmcp.LabelCategoryForums
		primary = gmailmcp.LabelCategoryPersonal
	)
	for _, tc := range []struct {
		tool          string // with %s for message or thread
		moreArguments string
		before, after []string
	}{
		{tool: "label_%s", moreArguments: `,"labelIds":["UNREAD"]`, before: list(inbox), after: list(inbox, unread)},
		{tool: "label_%s", moreArguments: `,"labelIds":["CATEGORY_SOCIAL"]`, before: list(forums), after: list(social)},
		{tool: "unlabel_%s", moreArguments: `,"labelIds":["TRASH"]`, before: list(trash, unread), after: list(unread)},
		{tool: "unlabel_%s", moreArguments: `,"labelIds":["CATEGORY_SOCIAL"]`, before: list(social), after: list(primary)},
		{tool: "trash_%s", before: list(inbox, unread), after: list(unread, trash)},
		{tool: "untrash_%s", before: list(unread, trash), after: list(unread)},
		{tool: "mark_%s_spam", before: list(inbox), after: list(spam)},
		{tool: "unmark_%s_spam", before: list(spam), after: []string{}},
		{tool: "apply_sensitive_%s_label", moreArguments: `,"labelOption":"TRASH"`, before: list(inbox), after: list(trash)},
		{tool: "apply_sensitive_%s_label", moreArguments: `,"labelOption":"SPAM"`, before: list(inbox), after: list(spam)},
	} {
		t.Run(tc.tool, func(t *testing.T) {
			box, c := open(t)
			box.AddMessage(gmailmcp.Message{ID: "m", ThreadID: "t", LabelIDs: tc.before})
			box.AddMessage(gmailmcp.Message{ThreadID: "t", LabelIDs: tc.before})
			change := func(kind, id string) {
				arguments := fmt.Sprintf(`{"%sId":%q%s}`, kind, id, tc.moreArguments)
				require.NoError(t, c.CallTool(t.Context(), fmt.Sprintf(tc.tool, kind), json.RawMessage(arguments), nil))
			}

			change("message", "m")
			assert.Equal(t, [][]string{tc.after, tc.before}, labelsOf(box, "t"))
			change("thread", "t")
			assert.Equal(t, [][]string{tc.after, tc.after}, labelsOf(box, "t"))
		})
	}
}

func TestAThreadsLabelLandsOnLaterMessages(t *testing.T) {
	box, c := open(t)
	work := box.AddLabel("Work")
	box.AddMessage(gmailmcp.Message{ThreadID: "t"})
	require.NoError(t, c.LabelThread(t.Context(), "t", work))
	assert.Contains(t, box.AddMessage(gmailmcp.Message{ThreadID: "t"}).LabelIDs, work)
}

func TestUpdateMessageLabelsIsAtomicAndNeverShowsSpam(t *testing.T) {
	box, c := open(t)
	box.AddMessage(gmailmcp.Message{ID: "m", LabelIDs: list(spam, unread)})
	req := &gmailmcp.UpdateMessageLabelsRequest{MessageID: "m", AddLabelIDs: list(gmailmcp.LabelStarred), RemoveLabelIDs: list(unread, "Label_0")}
	require.Error(t, errOf(c.UpdateMessageLabels(t.Context(), req)))
	assert.Equal(t, [][]string{{spam, unread}}, labelsOf(box, "m"))

	req.RemoveLabelIDs = list(unread)
	assert.Equal(t, &gmailmcp.UpdateMessageLabelsResponse{MessageID: "m", LabelIDs: req.AddLabelIDs}, must(c.UpdateMessageLabels(t.Context(), req)))
}
