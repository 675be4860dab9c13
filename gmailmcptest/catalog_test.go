package gmailmcptest_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestArgumentsAreChecked(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{ID: "m"})
	box.AddDraft(gmailmcp.Draft{ID: "d"})
	for _, tc := range []struct{ tool, arguments, says string }{
		{tool: "search_threads", arguments: `{"maxResults":1}`, says: "maxResults"},
		{tool: "search_threads", arguments: `{"pageSize":"1"}`, says: "pageSize"},
		{tool: "search_threads", arguments: `{"pageSize":-1}`, says: "pageSize"},
		{tool: "search_threads", arguments: `{"pageToken":"made up"}`, says: "pageToken"},
		{tool: "get_thread", arguments: `{}`, says: "threadId"},
		{tool: "get_thread", arguments: `{"threadId":"m","messageFormat":"RAW"}`, says: "messageFormat"},
		{tool: "create_draft", arguments: `{"attachments":[{"content":"AA==","name":"x"}]}`, says: "name"},
		{tool: "create_draft", arguments: `{"attachments":[{"content":"!"}]}`, says: "base64"},
		{tool: "create_draft", arguments: `{"to":["me"]}`, says: "bare address"},
		{tool: "update_draft", arguments: `{"draftId":"d","cc":["Bo <bo@example.com>"]}`, says: "bare address"},
		{tool: "send_message", arguments: `{"bcc":["me"]}`, says: "bare address"},
		{tool: "send_message", arguments: `{"draftId":"d"}`, says: "At least one recipient"},
		{tool: "reply", arguments: `{"messageId":"m"}`, says: "needs body"},
		{tool: "update_message_labels", arguments: `{"messageId":"m"}`, says: "no label"},
		{tool: "label_thread", arguments: `{"threadId":"m","labelIds":["TRASH"]}`, says: "Invalid label"},
		{tool: "label_thread", arguments: `{"threadId":"m","labelIds":["SENT"]}`, says: "Invalid label"},
		{tool: "unlabel_thread", arguments: `{"threadId":"m","labelIds":["SPAM"]}`, says: "Invalid label"},
		{tool: "apply_sensitive_thread_label", arguments: `{"threadId":"m","labelOption":"LABEL_OPTION_UNSPECIFIED"}`, says: "labelOption"},
		{tool: "create_label", arguments: `{"displayName":" "}`, says: "label name"},
		{tool: "update_label", arguments: `{"labelId":"INBOX"}`, says: "system label"},
		{tool: "reply", arguments: `{"messageId":"x"}`, says: "not found"},
		{tool: "forward", arguments: `{"messageId":"x"}`, says: "not found"},
		{tool: "untrash_thread", arguments: `{"threadId":"x"}`, says: "not found"},
		{tool: "create_draft", arguments: `{"replyToMessageId":"x"}`, says: "not found"},
		{tool: "update_draft", arguments: `{"draftId":"x"}`, says: "not found"},
		{tool: "send_message", arguments: `{"replyToMessageId":"x"}`, says: "not found"},
		{tool: "send_message", arguments: `{"replyThreadId":"x"}`, says: "not found"},
	} {
		_, body := post(box, tc.tool, tc.arguments)
		assert.Contains(t, body, `"isError":true`, tc)
		assert.Contains(t, body, tc.says)
	}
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
