package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBothRoundsRunAndTheDefinitionsKeepTheirBudget(t *testing.T) {
	path := filepath.Join(t.TempDir(), "threads.json")
	const file = `[{"thread":{"id":"t1","messages":[{"id":"t1","sender":"ann@example.com","plaintextBody":"Lunch?"}]}}]`
	require.NoError(t, os.WriteFile(path, []byte(file), 0o600))
	threads, err := readThreads(path)
	require.NoError(t, err)

	var out strings.Builder
	require.NoError(t, report(t.Context(), threads, &out))
	assert.Contains(t, out.String(), "daily requests")

	var compact cost
	require.NoError(t, measure(t.Context(), threads, 0, &compact, agentRound))
	assert.Positive(t, compact.definitions)
	assert.LessOrEqual(t, compact.definitions, 1200)
}
