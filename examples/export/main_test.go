package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/exampletest"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestAnExportGoesOnAfterTheQuotaAndAKill(t *testing.T) {
	box, client := exampletest.Open(t, gmailmcp.WithLimiter(nil))
	for range 200 {
		box.AddMessage(gmailmcp.Message{Subject: "More"})
	}
	whole, path := filepath.Join(t.TempDir(), "whole"), filepath.Join(t.TempDir(), "resumed")
	var out strings.Builder
	require.NoError(t, run(t.Context(), client, &out, "", whole))
	assert.Regexp(t, `^100 threads so far\n200 threads so far\n.*1 for CONFIDENTIAL.*\n.*: 205 threads added, 0 there already\n$`, out.String())

	box.EnforceQuota(0, 100)
	assert.ErrorIs(t, run(t.Context(), client, io.Discard, "", path), gmailmcp.ErrDailyQuota)
	box.EnforceQuota(0, 0)
	require.NoError(t, os.Truncate(path, int64(len(read(t, path))-10)))

	require.NoError(t, run(t.Context(), client, &out, "", path))
	assert.Equal(t, read(t, whole), read(t, path))
	assert.Regexp(t, `1\d\d threads added, \d\d there already\n$`, out.String())
}

func TestAThreadThatFailsIsReportedAndRetried(t *testing.T) {
	box, client := exampletest.Open(t)
	box.FailNext("get_thread", gmailmcptest.ToolError(200, "The caller does not have permission"))
	path := filepath.Join(t.TempDir(), "out")
	assert.ErrorContains(t, run(t.Context(), client, io.Discard, "", path), "1 threads could not be read")
	require.NoError(t, run(t.Context(), client, io.Discard, "", path))
	assert.Equal(t, 5, strings.Count(read(t, path), "\n"))
}

func TestAnotherFileIsLeftAlone(t *testing.T) {
	_, client := exampletest.Open(t)
	for _, content := range []string{"notes", "a,b\n1,2\n", `{"id":"t"}` + "\nnotes"} {
		path := filepath.Join(t.TempDir(), "other")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		assert.ErrorContains(t, run(t.Context(), client, io.Discard, "", path), "not an exported thread")
		assert.Equal(t, content, read(t, path))
	}
}

func TestEachDayGetsFurtherInAMailboxTooLargeToPageThrough(t *testing.T) {
	box, client := exampletest.Open(t, gmailmcp.WithLimiter(nil))
	for i := range 600 {
		box.AddMessage(gmailmcp.Message{Date: time.Now().Add(-time.Duration(i) * time.Hour)})
	}
	path := filepath.Join(t.TempDir(), "out")
	for range 10 {
		box.EnforceQuota(0, 100) // Its 13 pages alone would take 130.
		require.ErrorIs(t, run(t.Context(), client, io.Discard, "", path), gmailmcp.ErrDailyQuota)
	}
	assert.Equal(t, 605, strings.Count(read(t, path), "\n"))
}

func TestAWholeLastLineWithoutItsBreakIsKept(t *testing.T) {
	_, client := exampletest.Open(t)
	path := filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(path, []byte(`{"id":"since deleted"}`), 0o600))
	require.NoError(t, run(t.Context(), client, io.Discard, "", path))
	assert.Regexp(t, `^{"id":"since deleted"}\n({.*}\n){5}$`, read(t, path))
}
