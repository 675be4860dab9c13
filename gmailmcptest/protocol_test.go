package gmailmcptest_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// post sends a call as written, past the client's own checks, after replacing
// each pair of edits in its headers and body.
func post(box *gmailmcptest.Server, tool, arguments string, edits ...string) (status int, body string) {
	edit := strings.NewReplacer(edits...).Replace
	r := httptest.NewRequest(edit("POST"), "/mcp/v1", strings.NewReader(edit(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+
		`,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}}`)))
	for _, header := range list("Authorization: Bearer "+gmailmcptest.Token, "Content-Type: application/json", "Accept: application/json, text/event-stream",
		"MCP-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: "+tool) {
		name, value, _ := strings.Cut(edit(header), ": ")
		r.Header.Set(name, value)
	}
	w := httptest.NewRecorder()
	box.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func TestNothingIsAnEmptyObjectTwice(t *testing.T) {
	status, body := post(gmailmcptest.NewServer(), "search_threads", `{}`, `"arguments":{},`, ``)
	assert.Equal(t, http.StatusOK, status)
	assert.JSONEq(t, `{"jsonrpc":"2.0","id":7,"result":{"content":[{"type":"text","text":"{}"}],"resultType":"complete","structuredContent":{}}}`, body)
}

func TestTokenAndHeadersAreChecked(t *testing.T) {
	for _, tc := range []struct {
		from, to string
		status   int
		says     string
	}{
		{gmailmcptest.Token, "other", 401, `"isError":true`},
		{"POST", "GET", 405, "POST"},
		{"Type: application/json", "Type: text/plain", 415, "Content-Type"},
		{", text/event-stream", "", 406, "Accept"},
		{"Mcp-Name", "X", 400, "-32020"},
		{"Mcp-Method", "X", 400, "-32020"},
		{"Version: 2026", "Version: 2025", 400, "-32020"},
		{"2026", "2025", 400, "-32022"},
		{"tools/call", "initialize", 400, "-32601"},
		{`"2.0"`, `"1.0"`, 400, "-32600"},
		{`"id":7`, `"id":`, 400, "-32700"},
		{"list_labels", "delete_label", 400, "-32602"},
	} {
		status, body := post(gmailmcptest.NewServer(), "list_labels", `{}`, tc.from, tc.to)
		assert.Equal(t, tc.status, status, tc.from)
		assert.Contains(t, body, tc.says)
	}
}

func TestArgumentsAreChecked(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{ID: "m"})
	box.AddDraft(gmailmcp.Draft{ID: "d"})
	for _, tc := range [][3]string{
		{"search_threads", `{"maxResults":1}`, "maxResults"},
		{"search_threads", `{"pageSize":"1"}`, "pageSize"},
		{"search_threads", `{"pageSize":-1}`, "pageSize"},
		{"search_threads", `{"pageToken":"made up"}`, "pageToken"},
		{"get_thread", `{}`, "threadId"},
		{"get_thread", `{"threadId":"m","messageFormat":"RAW"}`, "messageFormat"},
		{"create_draft", `{"attachments":[{"content":"AA==","name":"x"}]}`, "name"},
		{"create_draft", `{"attachments":[{"content":"!"}]}`, "base64"},
		{"create_draft", `{"to":["me"]}`, "bare address"},
		{"update_draft", `{"draftId":"d","cc":["Bo <bo@example.com>"]}`, "bare address"},
		{"send_message", `{"bcc":["me"]}`, "bare address"},
		{"send_message", `{"draftId":"d"}`, "no recipient"},
		{"reply", `{"messageId":"m"}`, "needs body"},
		{"update_message_labels", `{"messageId":"m"}`, "no label"},
		{"label_thread", `{"threadId":"m","labelIds":["TRASH"]}`, "Invalid label"},
		{"label_thread", `{"threadId":"m","labelIds":["SENT"]}`, "Invalid label"},
		{"unlabel_thread", `{"threadId":"m","labelIds":["SPAM"]}`, "Invalid label"},
		{"apply_sensitive_thread_label", `{"threadId":"m","labelOption":"LABEL_OPTION_UNSPECIFIED"}`, "labelOption"},
		{"create_label", `{"displayName":" "}`, "label name"},
		{"update_label", `{"labelId":"INBOX"}`, "system label"},
		{"create_filter", `{"criteria":{"size":1},"action":{"addLabelIds":["STARRED"]}}`, "sizeComparison"},
		{"create_filter", `{"criteria":{},"action":{"addLabelIds":["CATEGORY_SOCIAL","CATEGORY_FORUMS"]}}`, "one category"},
		{"reply", `{"messageId":"x"}`, "not found"}, {"forward", `{"messageId":"x"}`, "not found"}, {"trash_thread", `{"threadId":"x"}`, "not found"},
		{"create_draft", `{"replyToMessageId":"x"}`, "not found"}, {"update_draft", `{"draftId":"x"}`, "not found"},
		{"send_message", `{"replyToMessageId":"x"}`, "not found"}, {"send_message", `{"replyThreadId":"x"}`, "not found"},
	} {
		_, body := post(box, tc[0], tc[1])
		assert.Contains(t, body, `"isError":true`, tc)
		assert.Contains(t, body, tc[2])
	}
}

func TestAMistakeInSetUpPanics(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{ID: "m"})
	for _, mistake := range []func(){
		func() { box.FailNext("GetThread", gmailmcptest.Stall()) },
		func() { box.Calls("get_threads") },
		func() { box.RequireApproval() },
		func() { box.Withhold("x", gmailmcp.OmissionSpam) },
		func() { box.Attachments("x") },
		func() { box.AddMessage(gmailmcp.Message{ID: "m"}) },
		func() { box.AddMessage(gmailmcp.Message{LabelIDs: list("Work")}) },
	} {
		assert.Panics(t, mistake)
	}
	assert.Nil(t, box.Thread("x"))
}

func TestBothQuotasAreEnforced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := open(t)
		box.EnforceQuota(1400, 45)
		search := func() error { return errOf(c.SearchThreads(t.Context(), nil)) }
		require.NoError(t, search())
		require.NoError(t, search())
		assert.ErrorIs(t, search(), gmailmcp.ErrRateLimited)
		<-time.After(time.Minute)
		require.NoError(t, search())
		assert.ErrorIs(t, search(), gmailmcp.ErrDailyQuota, "the refused call counted too")
		<-time.After(8 * time.Hour)
		assert.NoError(t, search())
	})
}

func TestCloseEndsAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := open(t)
		box.FailNext("", gmailmcptest.Stall())
		time.AfterFunc(time.Second, box.Close)
		assert.ErrorContains(t, errOf(c.ListLabels(t.Context())), "cut")
		assert.ErrorContains(t, errOf(c.ListLabels(t.Context())), "cut")
		assert.Len(t, box.Calls(), 1)
	})
}

func TestAlwaysIsRememberedForWhatItCovers(t *testing.T) {
	for choice, wantAsked := range map[gmailmcp.Choice]int{gmailmcp.AllowOnce: 3, gmailmcp.AllowAudienceAlways: 2, gmailmcp.AllowResourceAlways: 2, gmailmcp.AllowToolAlways: 1} {
		asked := 0
		box, c := open(t, gmailmcp.WithApprover(func(context.Context, *gmailmcp.Approval) (gmailmcp.Choice, error) { asked++; return choice, nil }))
		box.RequireApproval("send_message", "trash_message")
		box.AddMessage(gmailmcp.Message{ID: ann})
		box.AddMessage(gmailmcp.Message{ID: bo})
		for _, target := range list(ann, ann, bo) {
			if choice == gmailmcp.AllowResourceAlways {
				require.NoError(t, c.TrashMessage(t.Context(), target))
			} else {
				must(c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{To: list(target)}))
			}
		}
		assert.Equal(t, wantAsked, asked, choice)
	}
}

func TestAnAnswerMustFitItsQuestion(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.RequireApproval("create_draft")
	answer := func(arguments, response string) string {
		_, question := post(box, "create_draft", `{"subject":"a"}`)
		_, state, _ := strings.Cut(strings.TrimRight(question, "}\n"), `"requestState":`)
		_, body := post(box, "create_draft", arguments+`,"requestState":`+state+`,"inputResponses":{"approval_choice":`+response+`}`)
		return body
	}
	const allow = `{"action":"accept","content":{"approval_choice":"ALLOW_ONCE"}}`
	assert.Contains(t, answer(`{"subject":"b"}`, allow), "another call")
	assert.Contains(t, answer(`{"subject":"a"}`, `{"action":"accept"}`), "not one of the choices")
	assert.Contains(t, answer(`{"subject":"a"}`, `{"action":"cancel"}`), "UserDeniedAction")
	assert.Empty(t, box.Drafts())
	answer(`{ "subject": "\u0061" }`, allow)
	assert.Len(t, box.Drafts(), 1)
}

func TestWhereNobodyCanBeAskedMailIsWithheld(t *testing.T) {
	box, c := open(t, option.WithEndpoint(gmailmcp.UnattendedEndpoint))
	id := box.AddMessage(gmailmcp.Message{}).ID
	box.RequireApproval("search_threads", "get_message")

	assert.Len(t, must(c.ListTools(t.Context())), 25)
	assert.ErrorContains(t, errOf(c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{To: list(ann)})), "Unknown tool")
	assert.ErrorIs(t, errOf(c.GetMessage(t.Context(), &gmailmcp.GetMessageRequest{MessageID: id})), gmailmcp.ErrProtocol)
	assert.Equal(t, []gmailmcp.OmittedReasonCount{{Reason: gmailmcp.OmissionDataProtectionPolicy, OmittedCount: 1}},
		must(c.SearchThreads(t.Context(), nil)).OmittedContent.OmittedReasonCounts)

	_, body := post(box, "search_threads", `{}`, `"elicitation":{}`, ``)
	assert.Contains(t, body, "omittedContent")
}
