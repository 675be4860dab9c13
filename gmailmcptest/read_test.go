package gmailmcptest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

var march9 = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)

func fullMessage() gmailmcp.Message {
	return gmailmcp.Message{
		ID: "m", Sender: ann, ToRecipients: list(me), CcRecipients: list(bo), Date: march9,
		AddressDisplayNames: []gmailmcp.AddressDisplayName{{EmailAddress: ann, DisplayName: "Ann Lee"}},
		Subject:             "Q3 report", PlaintextBody: "It's PO-7731, 请审阅", HTMLBody: "<p>It's done</p>",
	}
}

func TestTheEndpointsOwnDefaultsApply(t *testing.T) {
	box, c := open(t)
	box.AddMessage(gmailmcp.Message{ID: "m", HTMLBody: "<style>p{}</style><p>Tom &amp; Ann</p>"})
	for range 21 {
		box.AddDraft(gmailmcp.Draft{Subject: "s", ToRecipients: list(bo)})
	}
	var m gmailmcp.Message
	require.NoError(t, c.CallTool(t.Context(), "get_message", map[string]string{"messageId": "m"}, &m))
	assert.Equal(t, list("Tom & Ann", "Tom &amp; Ann", ""), list(m.PlaintextBody, m.Snippet, m.HTMLBody))

	var page struct{ Drafts []map[string]json.RawMessage }
	require.NoError(t, c.CallTool(t.Context(), "list_drafts", nil, &page))
	assert.Len(t, page.Drafts, 20)
	assert.ElementsMatch(t, list("id", "threadId", "toRecipients"), slices.Collect(maps.Keys(page.Drafts[0])))
}

func TestEachFormatAddsToTheLast(t *testing.T) {
	box, c := open(t)
	want := box.AddMessage(fullMessage(), pdf)
	get := func(f gmailmcp.MessageFormat) (*gmailmcp.Message, error) {
		return c.GetMessage(t.Context(), &gmailmcp.GetMessageRequest{MessageID: "m", MessageFormat: f})
	}
	assert.Equal(t, want, must(get(gmailmcp.FormatFullContent)))
	want.HTMLBody = ""
	assert.Equal(t, want, must(get(gmailmcp.FormatPlainText)))
	want.PlaintextBody, want.Attachments, want.AttachmentIDs = "", nil, nil
	assert.Equal(t, want, must(get(gmailmcp.FormatMinimal)))
	want.Subject, want.Snippet = "", ""
	assert.Equal(t, want, must(get(gmailmcp.FormatMetadataOnly)))
	assert.ErrorIs(t, errOf(get(gmailmcp.FormatRaw)), gmailmcp.ErrInvalidArgument)
}

func TestDraftsAreReadOnlyAsDrafts(t *testing.T) {
	box, c := open(t)
	ctx, thread := t.Context(), box.AddMessage(fullMessage()).ThreadID
	draft := box.AddDraft(gmailmcp.Draft{ThreadID: thread, Subject: "Re", HTMLBody: "<p>x", Date: march9})
	assert.Equal(t, draft, must(c.GetDraft(ctx, &gmailmcp.GetDraftRequest{DraftID: draft.ID})))
	assert.ErrorIs(t, errOf(c.GetMessage(ctx, &gmailmcp.GetMessageRequest{MessageID: draft.MessageID})), gmailmcp.ErrNotFound)

	got := must(c.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: thread}))
	assert.Equal(t, box.Thread(thread), got)
	assert.Equal(t, []int{2, 1}, []int{got.MessageCount, len(got.Messages)})
	assert.Empty(t, must(c.SearchThreads(ctx, &gmailmcp.SearchThreadsRequest{Query: "subject:Re"})).Threads)
	assert.Len(t, must(c.ListDrafts(ctx, &gmailmcp.ListDraftsRequest{Query: "subject:Re"})).Drafts, 1)
}

func TestEachViewOfAPreview(t *testing.T) {
	box, c := open(t)
	for i := range 7 { // newest first, to show that dates decide
		box.AddMessage(gmailmcp.Message{ThreadID: "t", Subject: fmt.Sprint(7 - i), PlaintextBody: "body", Date: march9.AddDate(0, 0, -i)})
	}
	for view, want := range map[gmailmcp.ThreadView]string{
		gmailmcp.ThreadViewMinimal: "7: 1,2,3,4,5,", gmailmcp.ThreadViewMetadataOnly: "7: ,,,,,", gmailmcp.ThreadViewSummary: "7: 7,", gmailmcp.ThreadViewIDsOnly: "0: ",
	} {
		preview := must(c.SearchThreads(t.Context(), &gmailmcp.SearchThreadsRequest{View: view})).Threads[0]
		var subjects strings.Builder
		for _, m := range preview.Messages {
			subjects.WriteString(m.Subject + m.PlaintextBody + ",")
		}
		assert.Equal(t, want, fmt.Sprint(preview.MessageCount, ": ", &subjects))
		assert.False(t, preview.Whole())
	}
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

func TestResultsFitTheOutputSchemas(t *testing.T) {
	box, c := open(t)
	box.AddMessage(fullMessage(), pdf)
	box.AddDraft(gmailmcp.Draft{ID: "d", Date: march9, Subject: "s", HTMLBody: "h", BccRecipients: list(bo)})
	box.Withhold(box.AddMessage(gmailmcp.Message{}).ID, gmailmcp.OmissionSpam)
	calls := map[string]string{
		"get_thread": `{"threadId":"m","messageFormat":"FULL_CONTENT"}`, "get_draft": `{"draftId":"d","messageFormat":"FULL_CONTENT"}`,
		"search_threads": `{}`, "list_drafts": `{"view":"DRAFT_VIEW_FULL"}`, "list_labels": `{}`, "create_draft": `{}`,
		"forward": `{"messageId":"m","to":["bo@example.com"]}`, "update_message_labels": `{"messageId":"m","addLabelIds":["STARRED"]}`,
		"create_label":  `{"displayName":"a","color":{"textColor":"#ffffff"}}`,
		"create_filter": `{"criteria":{"from":"a","size":1,"sizeComparison":"LARGER"},"action":{"addLabelIds":["STARRED"]}}`,
	}
	var file struct {
		Tools []struct {
			Name         string
			OutputSchema *jsonschema.Schema
		}
	}
	require.NoError(t, json.Unmarshal(must(os.ReadFile("tools.json")), &file))
	for _, tool := range file.Tools {
		if calls[tool.Name] == "" {
			continue
		}
		for _, object := range append(slices.Collect(maps.Values(tool.OutputSchema.Defs)), tool.OutputSchema) {
			object.AdditionalProperties = &jsonschema.Schema{Not: new(jsonschema.Schema)}
		}
		var result map[string]any
		require.NoError(t, c.CallTool(t.Context(), tool.Name, json.RawMessage(calls[tool.Name]), &result))
		assert.NoError(t, must(tool.OutputSchema.Resolve(nil)).Validate(result), tool.Name)
		delete(calls, tool.Name)
	}
	assert.Empty(t, calls)
}

func searchable(t *testing.T) func(query string) (string, error) {
	box, c := open(t)
	box.AddMessage(fullMessage(), pdf)
	box.AddMessage(gmailmcp.Message{ID: "n", Sender: bo, Subject: "Re: Tax report", Date: march9.AddDate(0, 0, -1), SizeEstimate: 2 << 20,
		LabelIDs: list(box.AddLabel("Money/Tax Returns"), gmailmcp.LabelStarred, gmailmcp.LabelCategoryUpdates)})
	box.AddMessage(gmailmcp.Message{ID: "s", Sender: me, BccRecipients: list(bo), LabelIDs: list(gmailmcp.LabelSent)})
	box.AddMessage(gmailmcp.Message{ID: "t", Subject: "report", Date: march9.AddDate(-1, 0, 0), LabelIDs: list(trash)})
	box.AddMessage(gmailmcp.Message{ID: "x", Subject: "report", LabelIDs: list(spam)})
	return func(query string) (ids string, _ error) {
		for thread, err := range c.Threads(t.Context(), &gmailmcp.SearchThreadsRequest{Query: query}) {
			if err != nil {
				return "", err
			}
			ids += thread.ID
		}
		return ids, nil
	}
}

func TestSearch(t *testing.T) {
	search := searchable(t)
	for query, want := range map[string]string{
		"": "smn", "REPORT": "mn", "repo": "", "report tax": "n", "report AND q3": "m", `"tax report"`: "n", `"report tax"`: "", "+tax": "n", "Re: tax": "n",
		`"PO-7731"`: "m", "审阅": "m", "subject:🎉": "", "q3 - report": "m", "report -tax": "m", "-(tax OR q3)": "s", "from:bo OR from:me report": "n", "{q3 tax}": "mn", "subject:(tax report)": "n",
		`from:"Ann Lee"`: "m", "from:ann@example.com": "m", "to:me": "m", "cc:bo": "m", "bcc:bo": "s", "subject:7731": "", "filename:pdf": "m",
		`label:"money/tax returns"`: "n", "label:money-tax-returns": "n", "label:tax": "", "has:userlabels": "n", "has:nouserlabels": "sm", "has:attachment": "m",
		"is:unread": "m", "is:read": "sn", "is:starred": "n", "in:inbox": "m", "in:sent": "s", "in:archive": "n", "in:trash": "t", "in:anywhere report": "mnt",
		"category:updates": "n", "category:primary": "sm", "larger:1M": "n", "smaller:1k": "sm",
		"after:2026/03/09 before:2026/03/10": "m", "older:2026-3-9": "n", "newer_than:1d": "s", "older_than:1m": "mn",
		gmailmcp.After(march9): "sm", gmailmcp.Before(march9): "n",
	} {
		assert.Equal(t, want, must(search(query)), query)
	}
}

func TestSearchFailsLoudlyOnWhatItLacks(t *testing.T) {
	search := searchable(t)
	for _, query := range list("list:x", "is:muted", "has:drive", "a AROUND 3 b", "after:yesterday", "newer_than:3w", "(a", "a)", "a OR", "OR a", "a | b", "is: unread", "from:@",
		strings.Repeat("(", 5000), strings.Repeat("a ", 20_000)) {
		_, err := search(query)
		assert.ErrorIs(t, err, gmailmcp.ErrInvalidArgument, query)
		assert.ErrorContains(t, err, "gmailmcptest")
	}
}

// FuzzQuery holds that a query is refused by name, or splits the mailbox in two with its negation.
func FuzzQuery(f *testing.F) {
	f.Add(`from:(a OR "b c") -{is:unread larger:1k} after:2026/1/2 label:x`)
	f.Fuzz(func(t *testing.T, query string) {
		box := gmailmcptest.NewServer()
		box.AddMessage(fullMessage())
		search := func(query string) (found, refused bool) {
			_, body := post(box, "search_threads", `{"query":`+string(must(json.Marshal(query)))+`}`)
			refused = strings.Contains(body, `"isError"`)
			require.Equal(t, refused, strings.Contains(body, "Invalid query: gmailmcptest"), body)
			return strings.Contains(body, `"threads"`), refused
		}
		found, refused := search(query)
		if foundNot, refusedNot := search("-(" + query + " )"); !refused && !refusedNot {
			assert.NotEqual(t, found, foundNot)
		}
	})
}
