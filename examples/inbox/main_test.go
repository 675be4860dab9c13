package main

import (
	"go/build"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func useMail(t *testing.T, name, content string) {
	t.Helper()
	*mail = filepath.Join(t.TempDir(), name)
	t.Cleanup(func() { *mail, *live = "", false })
	require.NoError(t, os.WriteFile(*mail, []byte(content), 0o600))
}

func TestTheMadeUpMailboxIsListedAndItsNewestThreadPrinted(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	assert.Regexp(t, `(?s)Café on Friday.*Invoice 1042.*Is ten too early`, out.String())
}

func TestExportedMailIsPrintedSafely(t *testing.T) {
	const eml = "From: ann@example.com\nSubject: You won\x1b[2J\n\nA prize.\n"
	const separator = "From ann@example.com Mon Mar  9 12:00:00 2026\n"
	for name, content := range map[string]string{"one.EML": eml, "all.mbox": separator + "broken\n\n" + separator + eml} {
		useMail(t, name, content)
		var out strings.Builder
		require.NoError(t, run(t.Context(), &out))
		assert.Contains(t, out.String(), "A prize.")
		assert.NotContains(t, out.String(), "\x1b")
	}
}

func TestBadInputIsNamed(t *testing.T) {
	useMail(t, "takeout.zip", "PK\x03\x04")
	assert.ErrorContains(t, run(t.Context(), io.Discard), "unpack it first")
	*live = true
	assert.ErrorContains(t, run(t.Context(), io.Discard), "not both")
}

func TestACopyBuildsOutsideTheModule(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	assert.NotContains(t, strings.Join(append(pkg.Imports, pkg.TestImports...), " "), "/internal")
}
