package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/examples/internal/exampletest"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestReady(t *testing.T) {
	_, client := exampletest.Open(t)
	var out strings.Builder
	require.NoError(t, run(t.Context(), client, &out))
	assert.Equal(t, "ready\n", out.String())
}

func TestTheOneThingToFix(t *testing.T) {
	for want, fault := range map[string]gmailmcptest.Fault{
		`To fix: .*AI-powered agent`:           gmailmcptest.ToolError(401, "no"),
		`To fix: enable both .*https://`:       gmailmcptest.ToolError(403, "It has not been used in project 1"),
		`To fix: .*no Gmail mailbox.*https://`: gmailmcptest.ToolError(400, "Precondition check failed."),
		`something new\nSee docs/errors\.md$`:  gmailmcptest.ToolError(200, "something new"),
	} {
		box, client := exampletest.Open(t)
		box.FailNext("", fault)
		assert.Regexp(t, want, run(t.Context(), client, io.Discard))
	}
}
