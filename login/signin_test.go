package login

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

func TestSignInOnceThenUseTheFile(t *testing.T) {
	g := newGoogle(t, behavior{})
	c := g.config()
	var output strings.Builder
	input := strings.NewReader("for the program\n")
	c.Input, c.Output = input, &output
	var address string
	c.OpenURL = func(link string) error {
		address = visitElsewhere(t, link)
		for range 2 { // a reload does not spend the code again
			status, body := visit(t, address)
			assert.Equal(t, http.StatusOK, status)
			assert.Contains(t, body, "You are signed in")
		}
		return nil
	}

	for range 2 {
		ts, err := TokenSource(t.Context(), c)
		require.NoError(t, err)
		token, err := ts.Token()
		require.NoError(t, err)
		assert.True(t, token.Valid())
		assert.Equal(t, saved(t, c.TokenFile).AccessToken, token.AccessToken)
	}
	assert.Equal(t, counts{signIns: 1, refreshes: 1}, g.counts())
	assert.Equal(t, scopes{scopeModify}, saved(t, c.TokenFile).Scopes)
	assert.Equal(t, input.Size(), int64(input.Len()), "input was read")
	assert.Contains(t, output.String(), "Signed in.")
	assert.NotRegexp(t, "access-|refresh-|"+testSecret, output.String())

	u, err := url.Parse(address)
	require.NoError(t, err)
	_, err = net.Dial("tcp", u.Host)
	assert.Error(t, err, "the loopback server is still up")
}

func TestCodeForAnotherChallengeIsRefused(t *testing.T) {
	c := newGoogle(t, behavior{}).config()
	c.OpenURL = func(link string) error {
		visit(t, regexp.MustCompile(`code_challenge=[^&]+`).ReplaceAllString(link, "code_challenge=other"))
		return nil
	}
	_, err := TokenSource(t.Context(), c)
	var refused *oauth2.RetrieveError
	require.ErrorAs(t, err, &refused)
	assert.Equal(t, "invalid_grant", refused.ErrorCode)
	assert.NoFileExists(t, c.TokenFile)
}

func TestFailedSignInIsExplainedAndKeepsTheFile(t *testing.T) {
	for want, h := range map[string]behavior{
		"did not grant " + scopeSettings + ";": {untick: scopeSettings},
		"must be a test user":                  {deny: true},
		"no refresh token":                     {noRefreshToken: true},
	} {
		t.Run(want, func(t *testing.T) {
			g := newGoogle(t, behavior{})
			c := g.signedIn()
			g.behave(h)
			var before, page string
			c.Scopes = []string{scopeModify, scopeSettings}
			c.OpenURL = func(link string) error {
				before = readFile(t, c.TokenFile)
				_, page = visit(t, link)
				return nil
			}

			_, err := TokenSource(t.Context(), c)
			require.ErrorIs(t, err, ErrSignInRequired)
			assert.ErrorContains(t, err, want)
			assert.Contains(t, page, want)
			assert.NotContains(t, page, "<script>")
			assert.NotContains(t, err.Error(), "\x1b")
			assert.Equal(t, before, readFile(t, c.TokenFile))
		})
	}
}

func TestUnattendedProgramDoesNotWait(t *testing.T) {
	c := newGoogle(t, behavior{}).config()
	var output strings.Builder
	c.Output = &output
	c.OpenURL = func(string) error { return ErrSignInRequired }
	_, err := TokenSource(t.Context(), c)
	assert.ErrorIs(t, err, ErrSignInRequired)
	assert.ErrorContains(t, err, "no saved sign-in")
	assert.Empty(t, output.String())
}

func TestCancelWhileWaitingForTheBrowser(t *testing.T) {
	c := newGoogle(t, behavior{}).config()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.OpenURL = func(string) error { cancel(); return nil }
	_, err := TokenSource(ctx, c)
	assert.ErrorIs(t, err, context.Canceled)
}
