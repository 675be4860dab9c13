package gmailmcp_test

import (
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
)

func TestCallToolAddsNoDefault(t *testing.T) {
	for tool, args := range map[string]string{
		"get_thread":    `{"threadId":"t","addedLater":12345678901234567890}`,
		"create_filter": `{"criteria":{"from":"a","hasAttachment":false},"action":{"addLabelIds":["STARRED"]}}`,
		"create_draft":  `{"attachments":[{"filename":"a.pdf","content":"AP/7"}]}`,
		"future_tool":   `{"anything":[1,null]}`,
	} {
		s, c := scripted(t, payload(`{}`))
		require.NoError(t, c.CallTool(t.Context(), tool, json.RawMessage(args), nil))
		assert.Equal(t, args, string(s.requests[0].Params.Arguments))
	}
	for _, none := range []any{nil, json.RawMessage(nil), json.RawMessage(" "), struct{}{}} {
		s, c := scripted(t, payload(`{}`))
		var raw json.RawMessage
		require.NoError(t, c.CallTool(t.Context(), "list_labels", none, &raw))
		assert.Equal(t, []string{"{}", "{}"}, []string{string(s.requests[0].Params.Arguments), string(raw)})
	}
}

func TestCallToolResultsFollowEncodingJSON(t *testing.T) {
	const object = `{"id":"t","messageCount":1,"messages":[{"date":"2026-03-09","internalDate":"1773014401000"}]}`
	_, c := scripted(t, payload(object))
	var (
		raw    json.RawMessage
		loose  map[string]any
		thread gmailmcp.Thread
		own    struct {
			ID           string
			MessageCount json.Number
			Messages     json.RawMessage
		}
	)
	for _, out := range []any{&raw, &loose, &thread, &own} {
		require.NoError(t, c.CallTool(t.Context(), "get_thread", map[string]string{"threadId": "t"}, out))
	}
	assert.JSONEq(t, object, string(raw))
	assert.Equal(t, "t", loose["id"])
	assert.Equal(t, &gmailmcp.Message{Date: time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC), InternalDate: time.Unix(1773014401, 0).UTC()}, thread.Messages[0])
	assert.Equal(t, []string{"t", "1", "["}, []string{own.ID, own.MessageCount.String(), string(own.Messages[:1])})
}

func TestCallToolRefusesWhatItCannotVouchFor(t *testing.T) {
	box, c := newMailbox(t)
	ctx := t.Context()
	for says, err := range map[string]error{
		"not the name of a tool": c.CallTool(ctx, "send_message\r\nX: y", nil, nil),
		"must be a pointer":      c.CallTool(ctx, "send_message", hello, gmailmcp.Message{}),
		"json.RawMessage":        c.CallTool(ctx, "list_labels", `{}`, nil),
		"unsupported type":       c.CallTool(ctx, "list_labels", func() {}, nil),
		"invalid character":      c.CallTool(ctx, "list_labels", json.RawMessage(`{"a"}`), nil),
		"to[0] must be a string": c.CallTool(ctx, "send_message", json.RawMessage(`{"to":{"email":"bo@example.com"}}`), nil),
		`"html_body"`:            c.CallTool(ctx, "send_message", json.RawMessage(`{"draftId":"d","html_body":"x"}`), nil),
		"body would be ignored":  c.CallTool(ctx, "send_message", json.RawMessage(`{"draftId":"d","body":"x"}`), nil),
	} {
		assertKinds(t, err, gmailmcp.ErrInvalidArgument)
		assert.ErrorContains(t, err, says)
	}
	assert.Empty(t, box.Calls())
}

func TestAResultThatDoesNotFitDoesNotHideASend(t *testing.T) {
	_, c := newMailbox(t)
	assertKinds(t, c.CallTool(t.Context(), "send_message", hello, new(int)), gmailmcp.ErrOutcomeUnknown, gmailmcp.ErrProtocol)
	assertKinds(t, c.CallTool(t.Context(), "list_labels", nil, new(int)), gmailmcp.ErrProtocol)
}

func TestAnUnknownToolIsNeverRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, c := scripted(t, errorPage)
		assertKinds(t, c.CallTool(t.Context(), "future_tool", nil, nil), gmailmcp.ErrOutcomeUnknown)
		assert.Len(t, s.requests, 1)
	})
}

func TestListToolsWalksThePagesAndTrustsOnlyKnownReads(t *testing.T) {
	pages := []canned{
		result(`"tools":[{"name":"get_thread","description":"d","inputSchema":{"type":"object"}},{"name":"reply"}],"nextCursor":"2"`),
		result(`"tools":[{"name":"future_read","annotations":{"readOnlyHint":true}}]`),
	}
	getThread := &gmailmcp.Tool{Name: "get_thread", Description: "d", InputSchema: json.RawMessage(`{"type":"object"}`), ReadOnly: true}

	s, c := scripted(t, pages...)
	tools, err := c.ListTools(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []*gmailmcp.Tool{getThread, {Name: "reply"}, {Name: "future_read"}}, tools)
	assert.Equal(t, []string{"tools/list", "2"}, []string{s.requests[1].header.Get("Mcp-Method"), s.requests[1].Params.Cursor})

	tools, err = newClient(t, inMemory(&script{replies: pages}), gmailmcp.WithReadOnly()).ListTools(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []*gmailmcp.Tool{getThread}, tools)
}

func TestCallToolMergesIntoAResultThatHoldsSomething(t *testing.T) {
	_, c := scripted(t, payload(`{"id":"t"}`))
	thread := gmailmcp.Thread{ViewURL: "kept"}
	require.NoError(t, c.CallTool(t.Context(), "future_tool", nil, &thread))
	assert.Equal(t, gmailmcp.Thread{ID: "t", ViewURL: "kept"}, thread)
}

func TestCallToolStoresNothingThatIsNotItsResult(t *testing.T) {
	const question = `{"inputRequiredResult":{"requestState":"s","inputRequests":{"q":{"elicitRequest":{"requestedSchema":{"q":{"enumSchema":{"enumList":["ALLOW_ONCE"]}}}}}}}}`
	for kind, reply := range map[error]canned{
		gmailmcp.ErrApprovalRequired: payload(question),
		gmailmcp.ErrNotFound:         result(text("Requested entity was not found.") + `,"isError":true,"structuredContent":{"id":"t"}`),
		gmailmcp.ErrProtocol:         {body: `{"jsonrpc":"2.0","id":99,"result":{"structuredContent":{"id":"t"}}}`},
	} {
		_, c := scripted(t, reply)
		var got map[string]any
		assertKinds(t, c.CallTool(t.Context(), "list_labels", nil, &got), kind)
		assert.Nil(t, got)
	}
}

func TestCallToolTakesOnlyAnObjectForAResult(t *testing.T) {
	_, c := scripted(t, payload(`[1]`))
	assertKinds(t, c.CallTool(t.Context(), "list_labels", nil, new(any)), gmailmcp.ErrProtocol)
}

func TestCallToolReadsTheTextCopyAndReportsAMisfitAsEncodingJSONDoes(t *testing.T) {
	const object = `{"id":"t","messageCount":"many"}`
	for _, reply := range []canned{payload(object), result(text(object))} {
		_, c := scripted(t, reply)
		var fits struct{ ID string }
		require.NoError(t, c.CallTool(t.Context(), "list_labels", nil, &fits))
		assert.Equal(t, "t", fits.ID)

		var misfit struct{ MessageCount int }
		assert.ErrorContains(t, c.CallTool(t.Context(), "list_labels", nil, &misfit), "cannot unmarshal string into Go struct field")
	}
}
