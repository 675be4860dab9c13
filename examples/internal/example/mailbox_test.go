package example

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
)

const (
	separator = "From ann@example.com Mon Mar  9 12:00:00 2026\n"
	lunch     = "From: ann@example.com\nSubject: Lunch\n\nFriday?\n\n"
)

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestExportedMailReplacesTheMadeUpMail(t *testing.T) {
	for name, content := range map[string]string{"mail.mbox": separator + lunch, "mail.EML": lunch, "no extension": lunch} {
		t.Run(name, func(t *testing.T) {
			box, err := OpenMailbox(writeFile(t, name, content), t.Output())
			require.NoError(t, err)
			client, err := gmailmcp.NewClient(t.Context(), box.ClientOptions()...)
			require.NoError(t, err)

			page, err := client.SearchThreads(t.Context(), nil)
			require.NoError(t, err)
			require.Len(t, page.Threads, 1)
			assert.Equal(t, "Lunch", page.Threads[0].Messages[0].Subject)
		})
	}
}

func TestABrokenMessageIsOnlyReported(t *testing.T) {
	var log strings.Builder
	_, err := OpenMailbox(writeFile(t, "mail.mbox", separator+lunch+separator+"\x1b[2J broken\n"), &log)
	require.NoError(t, err)
	assert.Contains(t, log.String(), "cannot read message 2, at line 7")
	assert.NotContains(t, log.String(), "\x1b")
}

func TestAFileWithoutMailIsAnError(t *testing.T) {
	for path, want := range map[string]string{
		writeFile(t, "empty.mbox", ""):             "holds no mail",
		writeFile(t, "takeout.zip", "PK\x03\x04"):  "mbox or .eml file, unpacked",
		writeFile(t, "notes.eml", "Buy milk"):      "cannot read the mail",
		filepath.Join(t.TempDir(), "missing.mbox"): "missing.mbox",
	} {
		_, err := OpenMailbox(path, t.Output())
		assert.ErrorContains(t, err, want)
	}
}
