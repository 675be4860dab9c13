package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/exampletest"
)

func TestTheModelReadsAndCannotWrite(t *testing.T) {
	box, client := exampletest.Open(t, gmailmcp.WithReadOnly())
	var out strings.Builder
	require.NoError(t, run(t.Context(), client, &out, script))
	assert.Equal(t, 7, strings.Count("\n"+out.String(), "\ntool "))
	assert.Equal(t, 1, strings.Count(out.String(), "Shall we meet"), "quotes are folded")
	assert.Contains(t, out.String(), "error: gmailmcp: trash_thread: the client is read-only")
	assert.Empty(t, box.Calls("trash_thread"))
}

func TestNoResultFillsTheContext(t *testing.T) {
	box, client := exampletest.Open(t)
	long := strings.Repeat("Long mail. ", 30_000)
	box.AddMessage(gmailmcp.Message{ID: "m", PlaintextBody: long})
	box.AddDraft(gmailmcp.Draft{ID: "d", PlaintextBody: long})

	text, err := execute(t.Context(), client, &toolCall{Name: "get_message", Arguments: []byte(`{"messageId":"m"}`)})
	require.NoError(t, err)
	assert.Contains(t, text, "Long mail.")
	assert.LessOrEqual(t, len(text), maxResultBytes)
	_, err = execute(t.Context(), client, &toolCall{Name: "get_draft", Arguments: []byte(`{"draftId":"d"}`)})
	assert.ErrorContains(t, err, "too long")
}
