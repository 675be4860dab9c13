package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/exampletest"
)

func TestOutput(t *testing.T) {
	box, client := exampletest.Open(t)
	box.Withhold(box.Drafts()[1].ID, gmailmcp.OmissionEncrypted)
	var out strings.Builder
	require.NoError(t, run(t.Context(), client, &out))
	for _, want := range []string{
		"Café on Friday? (3)", "and 1 withheld as CONFIDENTIAL", `You won\x1b[2J a prize`,
		"    | Ten is fine.\n", "1 for ENCRYPTED", "59 in all",
	} {
		assert.Contains(t, out.String(), want)
	}
	assert.NotContains(t, out.String(), "\x1b")
}
