package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readList(t *testing.T, content string) ([]guest, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "list.csv")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return readGuests(path)
}

func TestAListReadsTheSameHoweverItWasSaved(t *testing.T) {
	for _, content := range []string{
		"name,email\nZoë,zoe@example.com",
		"\ufeffEmail;Name;Table\r\nzoe@example.com;Zoë\r\n;;\r\n",
		"Guests\r\rname\temail\r Zoë \tZ <zoe@example.com>\r",
	} {
		guests, err := readList(t, content)
		require.NoError(t, err, content)
		assert.Equal(t, []guest{{name: "Zoë", email: "zoe@example.com"}}, guests)
	}
}

func TestABadListIsRefusedWithItsCause(t *testing.T) {
	for content, cause := range map[string]string{
		"name,email\nZo\xeb,zoe@example.com":        "save it as UTF-8",
		"name,address\nZoë,zoe@example.com":         "headings name and email",
		"name,email\n":                              "no guests",
		"name,email\nBo,bo@example.com\nZoë,zoe":    `line 3: "zoe" is not one email address`,
		"name,email\n,zoe@example.com":              "line 2: the name",
		"email,name\nbo@example.com,Park, Bo":       "line 2: it has more cells",
		"name,email\nB,a@example.com;b@example.com": "not one email address",
	} {
		_, err := readList(t, content)
		assert.ErrorContains(t, err, cause)
	}
}
