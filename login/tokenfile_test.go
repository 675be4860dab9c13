package login

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Users hold files like this one, so every release must open it. Never edit it.
const sampleV1 = "testdata/token-v1.json"

func TestVersion1Sample(t *testing.T) {
	got, err := tokenFile{path: sampleV1, clientID: testClientID}.load()
	require.NoError(t, err)
	assert.Equal(t, grant{
		Scopes:       scopes{scopeModify},
		RefreshToken: "sample-refresh-token",
		AccessToken:  "sample-access-token",
		Expiry:       time.Date(2026, 1, 15, 9, 30, 0, 0, time.UTC),
	}, got)

	rewritten := tokenFile{path: filepath.Join(t.TempDir(), "token.json"), clientID: testClientID}
	require.NoError(t, rewritten.save(got))
	assert.JSONEq(t, readFile(t, sampleV1), readFile(t, rewritten.path))
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	for name, enc := range map[string]encoding.Encoding{
		"CRLF":   unicode.UTF8,
		"BOM":    unicode.UTF8BOM,
		"UTF-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			g := newGoogle(t, behavior{})
			g.grants["sample-refresh-token"] = scopeModify
			c := g.config()
			for to, from := range map[string]string{c.TokenFile: sampleV1, c.ClientSecretFile: c.ClientSecretFile} {
				text, err := enc.NewEncoder().String(strings.ReplaceAll(readFile(t, from), "\n", "\r\n"))
				require.NoError(t, err)
				writeFile(t, to, text)
			}
			_, err := TokenSource(t.Context(), c)
			require.NoError(t, err)
			assert.Equal(t, counts{refreshes: 1}, g.counts())
		})
	}
}

func TestUnusableTokenFileIsLeftAlone(t *testing.T) {
	sample := readFile(t, sampleV1)
	for want, content := range map[string]string{
		"it is empty":                     "",
		"unexpected end of JSON":          sample[:len(sample)-20],
		"damaged":                         strings.Replace(sample, "2026-01-15", "soon", 1),
		"newer release":                   `{"version": 2, "scopes": {}}`,
		"lacks a client_id or a refresh_": `{"version": 1}`,
		`belongs to OAuth client "99-`:    strings.Replace(sample, "1234", "99", 1),
		"another library's":               `{"access_token": "sample-access-token", "refresh_token": "sample-refresh-token"}`,
		"Desktop OAuth client":            secretJSON("", ""),
	} {
		t.Run(want, func(t *testing.T) {
			g := newGoogle(t, behavior{})
			c := g.config()
			writeFile(t, c.TokenFile, content)
			_, err := TokenSource(t.Context(), c)
			require.ErrorContains(t, err, want)
			assert.ErrorContains(t, err, "token.json")
			assert.NotRegexp(t, "sample-(access|refresh|client)", err.Error())
			assert.Equal(t, content, readFile(t, c.TokenFile))
			assert.Zero(t, g.counts())
		})
	}
}

func TestFileThatAppearsDuringSignInIsLeftAlone(t *testing.T) {
	c := newGoogle(t, behavior{}).config()
	foreign := strings.Replace(readFile(t, sampleV1), "1234", "99", 1)
	c.OpenURL = func(link string) error {
		writeFile(t, c.TokenFile, foreign)
		visit(t, link)
		return nil
	}
	_, err := TokenSource(t.Context(), c)
	assert.ErrorContains(t, err, "belongs to OAuth client")
	assert.Equal(t, foreign, readFile(t, c.TokenFile))
}

func TestDefaultTokenFileIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	c := newGoogle(t, behavior{}).config()
	c.TokenFile = ""
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("HOME", "")
	_, err := TokenSource(t.Context(), c)
	assert.ErrorContains(t, err, "set Config.TokenFile")

	t.Setenv("HOME", t.TempDir())
	_, err = TokenSource(t.Context(), c)
	require.NoError(t, err)
	dir, err := os.UserConfigDir()
	require.NoError(t, err)
	for name, want := range map[string]fs.FileMode{"": 0o700, testClientID + ".json": 0o600} {
		info, err := os.Stat(filepath.Join(dir, "gmailmcp", name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
}

func TestRefreshFollowsALinkAndAChangeOfDirectory(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	_, c, _ := expiredSource(t)
	target := c.TokenFile
	t.Chdir(filepath.Dir(target))
	require.NoError(t, os.Symlink(filepath.Base(target), "link.json"))
	c.TokenFile = "link.json"
	ts, err := TokenSource(t.Context(), c)
	require.NoError(t, err)

	t.Chdir(t.TempDir())
	token, err := ts.Token()
	require.NoError(t, err)
	assert.Equal(t, token.AccessToken, saved(t, target).AccessToken)
}

func TestUnwritablePlaceFailsBeforeTheSignIn(t *testing.T) {
	g := newGoogle(t, behavior{})
	c := g.config()
	c.TokenFile = filepath.Join(c.ClientSecretFile, "token.json")
	_, err := TokenSource(t.Context(), c)
	assert.ErrorContains(t, err, c.TokenFile)
	assert.Zero(t, g.counts())
}

func TestWaitForTheLockIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := tokenFile{path: filepath.Join(t.TempDir(), "token.json"), clientID: testClientID}
		held, err := f.lock(t.Context())
		require.NoError(t, err)
		defer held.Close()
		start := time.Now()
		_, err = f.lock(t.Context())
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, lockTimeout, time.Since(start))
	})
}

func TestALinkToAMissingFileIsFollowed(t *testing.T) {
	c := newGoogle(t, behavior{}).config()
	target := filepath.Join(t.TempDir(), "target.json")
	c.TokenFile = filepath.Join(filepath.Dir(target), "link.json")
	require.NoError(t, os.Symlink("target.json", c.TokenFile))
	_, err := TokenSource(t.Context(), c)
	require.NoError(t, err)
	assert.NotEmpty(t, saved(t, target).RefreshToken)
}
