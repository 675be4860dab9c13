package gmailmcptest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestAPreviewHoldsTheOldestFiveOrTheNewest(t *testing.T) {
	box, c := open(t)
	for _, day := range []int{7, 1, 6, 2, 5, 3, 4} {
		box.AddMessage(gmailmcp.Message{ID: fmt.Sprint(day), ThreadID: "t", PlaintextBody: "body", Date: march9.AddDate(0, 0, day)})
	}
	for view, want := range map[gmailmcp.ThreadView][]string{
		gmailmcp.ThreadViewMinimal:      list("1", "2", "3", "4", "5"),
		gmailmcp.ThreadViewMetadataOnly: list("1", "2", "3", "4", "5"),
		gmailmcp.ThreadViewSummary:      list("7"),
		gmailmcp.ThreadViewIDsOnly:      nil,
	} {
		page := must(c.SearchThreads(t.Context(), &gmailmcp.SearchThreadsRequest{View: view}))
		require.Len(t, page.Threads, 1)
		var ids []string
		for _, m := range page.Threads[0].Messages {
			ids = append(ids, m.ID)
			assert.Empty(t, m.PlaintextBody)
		}
		assert.Equal(t, want, ids, view)
		assert.False(t, page.Threads[0].Whole())
	}
}

func TestDraftsAreListedTwentyAtATimeWithoutTheirText(t *testing.T) {
	box := gmailmcptest.NewServer()
	for range 21 {
		box.AddDraft(gmailmcp.Draft{Subject: "Note", PlaintextBody: "Text", ToRecipients: list(bo)})
	}
	type page struct{ Drafts []map[string]json.RawMessage }
	always := list("id", "messageId", "threadId", "sender", "toRecipients", "labelIds", "viewUrl")

	byDefault := callTool[page](t, box, "list_drafts", `{}`)
	assert.Len(t, byDefault.Drafts, 20)
	assert.ElementsMatch(t, always, slices.Collect(maps.Keys(byDefault.Drafts[0])))

	full := callTool[page](t, box, "list_drafts", `{"view":"DRAFT_VIEW_FULL"}`)
	assert.ElementsMatch(t, append(always, "subject", "plaintextBody"), slices.Collect(maps.Keys(full.Drafts[0])))
}

func TestWithheldMailLeavesAnEmptyPageAndStaysOutOfReach(t *testing.T) {
	box, c := open(t)
	box.AddMessage(gmailmcp.Message{})
	id := box.AddMessage(gmailmcp.Message{}).ID
	box.Withhold(id, gmailmcp.OmissionEncrypted)

	page := must(c.SearchThreads(t.Context(), &gmailmcp.SearchThreadsRequest{PageSize: 1}))
	assert.Empty(t, page.Threads)
	assert.NotNil(t, page.OmittedContent)
	assert.Len(t, must(c.SearchThreads(t.Context(), &gmailmcp.SearchThreadsRequest{PageToken: page.NextPageToken})).Threads, 1)
	assert.Error(t, errOf(c.SearchThreads(t.Context(), &gmailmcp.SearchThreadsRequest{PageToken: page.NextPageToken, Query: "other"})))
	assert.ErrorIs(t, errOf(c.GetThread(t.Context(), &gmailmcp.GetThreadRequest{ThreadID: id})), gmailmcp.ErrPermissionDenied)
	assert.ErrorIs(t, errOf(c.GetMessage(t.Context(), &gmailmcp.GetMessageRequest{MessageID: id})), gmailmcp.ErrPermissionDenied)
}

func TestNewMailIsReadAtOnceButFoundOnlyAfterTheLag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := open(t)
		ctx := t.Context()
		box.AddMessage(gmailmcp.Message{ID: "old"})
		box.SetSearchLag(time.Minute)
		box.AddMessage(gmailmcp.Message{ID: "new"})
		sent := must(c.SendMessage(ctx, &gmailmcp.SendMessageRequest{To: list(ann), Body: "Hi"}))

		time.Sleep(time.Minute - time.Millisecond)
		assert.Equal(t, list("old"), search(t, box, ""))
		assert.NoError(t, errOf(c.GetMessage(ctx, &gmailmcp.GetMessageRequest{MessageID: "new"})))
		assert.Equal(t, 2, must(c.LabelByName(ctx, inbox)).MessagesTotal)

		time.Sleep(time.Millisecond)
		assert.Equal(t, list(sent.ThreadID, "new", "old"), search(t, box, ""))
	})
}

func TestANewDraftIsListedAtOnceButFoundOnlyAfterTheLag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := open(t)
		box.SetSearchLag(time.Minute)
		box.AddDraft(gmailmcp.Draft{Subject: "Note"})
		drafts := func(query string) []*gmailmcp.Draft {
			return must(c.ListDrafts(t.Context(), &gmailmcp.ListDraftsRequest{Query: query})).Drafts
		}

		assert.Len(t, drafts(""), 1)
		assert.Empty(t, drafts("note"))
		time.Sleep(time.Minute)
		assert.Len(t, drafts("note"), 1)
	})
}

func TestPagingYieldsEachThreadOnceByItsNewestMessage(t *testing.T) {
	box, c := open(t)
	for i, thread := range list("a", "b", "c", "a", "d", "b") {
		box.AddMessage(gmailmcp.Message{ThreadID: thread, Date: march9.Add(time.Duration(i) * time.Hour)})
	}
	var ids []string
	req := &gmailmcp.SearchThreadsRequest{PageSize: 1}
	for {
		page := must(c.SearchThreads(t.Context(), req))
		ids = append(ids, page.Threads[0].ID)
		if page.NextPageToken == "" {
			break
		}
		req.PageToken = page.NextPageToken
	}
	assert.Equal(t, list("b", "d", "a", "c"), ids)
}

// BenchmarkPoll is what a watcher asks of a mailbox of 26,000 threads.
func BenchmarkPoll(b *testing.B) {
	for name, call := range map[string]struct{ tool, arguments string }{
		"labels":        {tool: "list_labels", arguments: `{}`},
		"recent search": {tool: "search_threads", arguments: `{"query":"from:bo newer_than:1d"}`},
		"whole search":  {tool: "search_threads", arguments: `{"query":"from:bo"}`},
	} {
		b.Run(name, func(b *testing.B) {
			box := gmailmcptest.NewServer()
			for i := range 26_000 {
				box.AddMessage(gmailmcp.Message{Sender: ann, Date: time.Now().Add(-time.Duration(i) * time.Hour)})
			}
			for b.Loop() {
				post(box, call.tool, call.arguments)
			}
		})
	}
}
