package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/examples/internal/exampletest"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestOutput(t *testing.T) {
	box, client := exampletest.Open(t)
	var out strings.Builder
	require.NoError(t, play(newHandler(map[string]*user{"ann": {client: client}}), "ann", &out))
	assert.Regexp(t, `^send: HTTP 202 May .*\n.*bo@example.com.*\n.*Hello\n`+
		`allow: HTTP 200 sent\nallow again: HTTP 410 no such approval`, out.String())
	assert.Len(t, box.Sent(), 1)
}

func TestOnlyItsOwnerAnswersAnApprovalAndOnlyOnce(t *testing.T) {
	box, ann := exampletest.Open(t)
	_, bo := exampletest.Open(t)
	handler := newHandler(map[string]*user{"ann": {client: ann}, "bo": {client: bo}})
	var asked question
	require.NoError(t, json.Unmarshal(post(handler, "ann", "/send", "to=cy@example.com").Body.Bytes(), &asked))
	answer := func(user, choice string) int {
		return post(handler, user, "/approvals/"+asked.ID, "choice="+choice).Code
	}

	assert.Equal(t, http.StatusUnauthorized, answer("nobody", "ALLOW_ONCE"))
	assert.Equal(t, http.StatusGone, answer("bo", "ALLOW_ONCE"))
	assert.Equal(t, http.StatusUnprocessableEntity, answer("ann", "yes"))
	box.FailNext("", gmailmcptest.DailyQuota())
	assert.Equal(t, http.StatusUnprocessableEntity, answer("ann", "ALLOW_ONCE"))
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() { answer("ann", "ALLOW_TOOL_ALWAYS") })
	}
	wg.Wait()
	assert.Len(t, box.Sent(), 1)
	assert.Len(t, box.Calls(), 3)
}
