package gmailmcptest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestATokenReachesOnlyWhatItsScopesAdmit(t *testing.T) {
	const (
		fullAccess = "https://mail.google.com/"
		sendOnly   = "https://www.googleapis.com/auth/gmail.send"
		filter     = `{"criteria":{"from":"a"},"action":{"addLabelIds":["STARRED"]}}`
	)
	for _, tc := range []struct {
		scopes          []string
		tool, arguments string
		status          int
	}{
		{scopes: nil, tool: "list_labels", arguments: `{}`, status: 403},
		{scopes: list(gmailmcp.ScopeReadonly), tool: "get_thread", arguments: `{"threadId":"m"}`, status: 200},
		{scopes: list(gmailmcp.ScopeReadonly), tool: "create_draft", arguments: `{}`, status: 403},
		{scopes: list(gmailmcp.ScopeReadonly), tool: "trash_thread", arguments: `{"threadId":"m"}`, status: 403},
		{scopes: list(gmailmcp.ScopeModify, fullAccess), tool: "create_filter", arguments: filter, status: 403},
		{scopes: list("openid", gmailmcp.ScopeSettings), tool: "create_filter", arguments: filter, status: 200},
		{scopes: list(sendOnly), tool: "send_message", arguments: `{"to":["bo@example.com"],"replyThreadId":"m"}`, status: 200},
		{scopes: list(sendOnly), tool: "send_message", arguments: `{"to":["bo@example.com"],"replyToMessageId":"m"}`, status: 403},
	} {
		box := gmailmcptest.NewServer()
		box.AddMessage(gmailmcp.Message{ID: "m"})
		box.GrantScopes(tc.scopes...)
		status, _ := post(box, tc.tool, tc.arguments)
		assert.Equal(t, tc.status, status, tc)
	}
}

func TestTheClientRecognisesAMissingScope(t *testing.T) {
	box, c := open(t)
	box.GrantScopes(gmailmcp.ScopeReadonly)
	_, err := c.CreateDraft(t.Context(), &gmailmcp.CreateDraftRequest{Subject: "Hi"})
	assert.ErrorIs(t, err, gmailmcp.ErrMissingScope)
	assert.Empty(t, box.Drafts())
}
