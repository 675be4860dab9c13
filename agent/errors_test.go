package agent_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// forProgrammers matches a Go identifier, a package, a link and the endpoint's own tools.
const forProgrammers = `[a-z][A-Z]|gmailmcp|outbox|http|(get|search|send|create|update)_(thread|message|draft|label)`

func TestErrorsSpeakToTheModelAndMatchForTheProgram(t *testing.T) {
	failWith := func(fault gmailmcptest.Fault) func(*gmailmcptest.Server) {
		return func(box *gmailmcptest.Server) { box.FailNext("", fault, fault, fault) }
	}
	endpointTools := []string{"search_threads", "get_thread", "list_labels", "list_drafts", "create_draft", "update_message_labels"}
	for says, c := range map[string]struct {
		kind  error
		cause func(*gmailmcptest.Server)
	}{
		"approval first":    {gmailmcp.ErrApprovalRequired, func(box *gmailmcptest.Server) { box.RequireApproval(endpointTools...) }},
		"administrator":     {gmailmcp.ErrPolicyBlocked, func(box *gmailmcptest.Server) { box.Block(endpointTools...) }},
		"does not cover":    {gmailmcp.ErrMissingScope, func(box *gmailmcptest.Server) { box.GrantScopes(gmailmcp.ScopeSettings) }},
		"sign in again":     {gmailmcp.ErrUnauthenticated, failWith(gmailmcptest.ToolError(http.StatusUnauthorized, "Use get_thread"))},
		"give you access":   {gmailmcp.ErrPermissionDenied, failWith(gmailmcptest.ToolError(http.StatusForbidden, "No"))},
		"used up for the":   {gmailmcp.ErrDailyQuota, failWith(gmailmcptest.DailyQuota())},
		"limiting requests": {gmailmcp.ErrRateLimited, failWith(gmailmcptest.RateLimited())},
	} {
		f := newFixture(t, agent.Options{Access: everything})
		id := f.addThread("Friday?")[0].ThreadID
		f.call("search_mail", `{}`)
		for tool, args := range map[string]string{
			"search_mail": `{}`, "list_labels": `{}`, "list_drafts": `{}`, "read_thread": `{"id":"` + id + `"}`,
			"change_labels": `{"ids":["` + id + `"],"add":["STARRED"]}`, "write_draft": hello, "send_mail": hello,
		} {
			c.cause(f.box)
			err := f.fail(tool, "%s", args)
			assert.ErrorIs(t, err, c.kind, tool)
			assert.ErrorContains(t, err, says, tool)
			assert.NotRegexp(t, forProgrammers, err.Error())
		}
	}
}

func TestTheClientsPoliciesBind(t *testing.T) {
	onlyAnn := func(address string) bool { return address == "ann@example.com" }
	for _, c := range []struct {
		policy option.ClientOption
		kind   error
		says   string
	}{
		{gmailmcp.WithReadOnly(), gmailmcp.ErrReadOnly, "not allowed to do this"},
		{gmailmcp.WithTools("create_draft"), gmailmcp.ErrNotAllowed, "not allowed to do this"},
		{gmailmcp.WithRecipients(onlyAnn), gmailmcp.ErrNotAllowed, `not allowed to mail "bo@example.com"`},
	} {
		f := newFixture(t, agent.Options{Access: everything}, c.policy)
		err := f.fail("send_mail", hello)
		assert.ErrorIs(t, err, c.kind)
		assert.ErrorContains(t, err, c.says)
		assert.NotRegexp(t, forProgrammers, err.Error())
		assert.Empty(t, f.box.Sent())
	}
}

func TestOtherFailuresSayWhatToDoNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, agent.Options{Access: agent.Draft})
		assert.ErrorContains(t, f.fail("search_mail", `{"query":"label:Label_1"}`), "has the label id Label_1")

		f.box.FailNext("create_draft", gmailmcptest.LostReply())
		assert.ErrorContains(t, f.fail("write_draft", hello), "Look with list_drafts")
		f.box.FailNext("list_labels", gmailmcptest.ToolError(http.StatusRequestEntityTooLarge, "No"))
		assert.ErrorContains(t, f.fail("list_labels", `{}`), "too large")
		f.box.FailNext("list_labels", gmailmcptest.ErrorPage(http.StatusBadGateway))
		assert.ErrorContains(t, f.fail("list_labels", `{}`), "Try once more")

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := f.tools.Call(cancelled, "list_labels", nil)
		assert.ErrorIs(t, err, context.Canceled)
		assert.ErrorContains(t, err, "was stopped")
	})
}
