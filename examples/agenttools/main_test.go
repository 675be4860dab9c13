package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/examples/internal/exampletest"
)

func TestTheModelReadsAndCannotWrite(t *testing.T) {
	box, client := exampletest.Open(t)
	var out strings.Builder
	require.NoError(t, run(t.Context(), client, &out))
	assert.Equal(t, 1, strings.Count(out.String(), "Shall we meet at the new café"), "quotes are folded")
	assert.Contains(t, out.String(), "You have no such tool.")
	assert.Empty(t, box.Calls("update_message_labels"))
}
