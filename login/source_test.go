package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
	"gmailmcp.example/gmailmcp/internal/confidential"
)

// expiredSource returns a source whose next Token has to refresh.
func expiredSource(t *testing.T) (*google, Config, oauth2.TokenSource) {
	g := newGoogle(t, behavior{shortLived: true})
	c := g.config()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ts, err := TokenSource(ctx, c)
	require.NoError(t, err)
	return g, c, ts
}

func TestRefreshOutlivesTheContextAndKeepsWhatTheReplyOmits(t *testing.T) {
	g, c, ts := expiredSource(t)
	before := saved(t, c.TokenFile)
	g.behave(behavior{noScope: true})

	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			token, err := ts.Token()
			assert.NoError(t, err)
			assert.True(t, token.Valid())
		})
	}
	wg.Wait()

	after := saved(t, c.TokenFile)
	assert.NotEqual(t, before.AccessToken, after.AccessToken)
	assert.Equal(t, before.RefreshToken, after.RefreshToken)
	assert.Equal(t, before.Scopes, after.Scopes)
	assert.Equal(t, counts{signIns: 1, refreshes: 1}, g.counts())
}

func TestDeadRefreshToken(t *testing.T) {
	g, c, running := expiredSource(t)
	g.revoke()

	_, err := running.Token()
	assert.ErrorIs(t, err, ErrSignInRequired)
	assert.ErrorContains(t, err, "7 days")
	var refused *oauth2.RetrieveError
	require.ErrorAs(t, err, &refused)
	assert.Equal(t, http.StatusBadRequest, refused.Response.StatusCode)
	assert.Equal(t, 1, g.counts().signIns, "a running source must not open a browser")

	_, err = TokenSource(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, 2, g.counts().signIns)
	_, err = running.Token()
	assert.NoError(t, err, "the running source takes up the new sign-in")
}

func TestDeletingTheFileSignsOut(t *testing.T) {
	_, c, ts := expiredSource(t)
	require.NoError(t, os.Remove(c.TokenFile))
	_, err := ts.Token()
	assert.ErrorIs(t, err, ErrSignInRequired)
	assert.NoFileExists(t, c.TokenFile)
}

func TestScopeWithdrawnLater(t *testing.T) {
	g := newGoogle(t, behavior{shortLived: true})
	ts, err := TokenSource(t.Context(), g.signedIn(scopeModify, scopeSettings))
	require.NoError(t, err)
	g.behave(behavior{untick: scopeSettings})
	_, err = ts.Token()
	assert.ErrorIs(t, err, ErrSignInRequired)
	assert.ErrorContains(t, err, "does not allow "+scopeSettings)
}

func TestFailedRefreshLosesAndLeaksNothing(t *testing.T) {
	for want, tc := range map[string]struct {
		refused bool
		token   http.HandlerFunc
	}{
		"HTTP 503": {true, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			w.WriteHeader(http.StatusServiceUnavailable)
			fmt.Fprint(w, r.FormValue("refresh_token"), r.FormValue("client_secret"))
		}},
		"out of date": {true, func(w http.ResponseWriter, r *http.Request) {
			refuse(w, http.StatusUnauthorized, "invalid_client", r.FormValue("refresh_token")+r.FormValue("client_secret"))
		}},
		"HTTP 307": {true, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}},
		"EOF": {false, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		"unexpected EOF": {false, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
		}},
	} {
		t.Run(want, func(t *testing.T) {
			g, c, ts := expiredSource(t)
			before := readFile(t, c.TokenFile)
			g.behave(behavior{token: tc.token})

			_, err := TokenSource(t.Context(), c)
			require.ErrorContains(t, err, want)
			assert.NotErrorIs(t, err, ErrSignInRequired)
			_, refused := errors.AsType[*oauth2.RetrieveError](err)
			_, network := errors.AsType[*url.Error](err)
			assert.Equal(t, tc.refused, refused)
			assert.Equal(t, !tc.refused, network)
			for ; err != nil; err = errors.Unwrap(err) {
				assert.NotRegexp(t, "refresh-|"+testSecret, err.Error())
			}
			assert.Equal(t, before, readFile(t, c.TokenFile))

			g.behave(behavior{})
			_, err = ts.Token()
			assert.NoError(t, err)
		})
	}
}

type silentTransport struct{}

func (silentTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestRefreshTimesOut(t *testing.T) {
	_, c, _ := expiredSource(t)
	writeFile(t, c.TokenFile, `{"version": 1, "client_id": "`+testClientID+`", "refresh_token": "r"}`)
	synctest.Test(t, func(t *testing.T) {
		s, err := newSource(context.WithValue(t.Context(), oauth2.HTTPClient, &http.Client{Transport: silentTransport{}}), c)
		require.NoError(t, err)
		start := time.Now()
		_, err = s.Token()
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, requestTimeout, time.Since(start))
	})
}

func accessToken(t *testing.T, ts oauth2.TokenSource) string {
	token, err := ts.Token()
	require.NoError(t, err)
	return token.AccessToken
}

func TestAStartReplacesTheStoredAccessToken(t *testing.T) {
	g := newGoogle(t, behavior{})
	c := g.signedIn()
	stored := saved(t, c.TokenFile).AccessToken

	ts, err := TokenSource(t.Context(), c)
	require.NoError(t, err)
	assert.NotEqual(t, stored, accessToken(t, ts))
	assert.Equal(t, saved(t, c.TokenFile).AccessToken, accessToken(t, ts))
	assert.Equal(t, counts{signIns: 1, refreshes: 1}, g.counts())
}

func TestARevokedGrantStartsASignInBeforeItsAccessTokenExpires(t *testing.T) {
	g := newGoogle(t, behavior{})
	c := g.signedIn(scopeModify, scopeSettings)
	stored := saved(t, c.TokenFile).AccessToken
	g.revoke()

	c.Scopes = []string{scopeModify}
	ts, err := TokenSource(t.Context(), c)
	require.NoError(t, err)
	assert.NotEqual(t, stored, accessToken(t, ts))
	assert.Equal(t, 2, g.counts().signIns)
	assert.Equal(t, scopes{scopeModify, scopeSettings}, saved(t, c.TokenFile).Scopes)
}

func TestAStartReportsADeletedClient(t *testing.T) {
	g := newGoogle(t, behavior{})
	c := g.signedIn()
	g.behave(behavior{token: func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusUnauthorized, "deleted_client", "")
	}})
	_, err := TokenSource(t.Context(), c)
	assert.ErrorContains(t, err, "make a new Desktop OAuth client")
}

func TestAStartUsesTheStoredTokenWhileGoogleIsDown(t *testing.T) {
	for name, outage := range map[string]http.HandlerFunc{
		"busy": func(w http.ResponseWriter, _ *http.Request) {
			refuse(w, http.StatusServiceUnavailable, "internal_failure", "")
		},
		"proxy's page": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", http.StatusBadRequest) },
		"hang-up":      func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		g := newGoogle(t, behavior{})
		c := g.signedIn()
		g.behave(behavior{token: outage})
		ts, err := TokenSource(t.Context(), c)
		require.NoError(t, err, name)
		assert.Equal(t, saved(t, c.TokenFile).AccessToken, accessToken(t, ts), name)
	}
}

func TestAStartWaitsOnlyBrieflyForARefreshThatItCanDoWithout(t *testing.T) {
	c := newGoogle(t, behavior{}).signedIn()
	synctest.Test(t, func(t *testing.T) {
		ctx := context.WithValue(t.Context(), oauth2.HTTPClient, &http.Client{Transport: silentTransport{}})
		start := time.Now()
		_, err := TokenSource(ctx, c)
		require.NoError(t, err)
		assert.Equal(t, startTimeout, time.Since(start))

		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, err = TokenSource(ctx, c)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

// blockLock makes locking fail, as it does on a read-only disk. Permission bits
// would not stop a test that runs as root.
func blockLock(t *testing.T, c Config) (unblock func()) {
	path := c.TokenFile + ".lock"
	require.NoError(t, os.RemoveAll(path))
	if err := os.Symlink(filepath.Join("missing", "lock"), path); err != nil {
		t.Skip("links need a privilege:", err)
	}
	return func() { require.NoError(t, os.Remove(path)) }
}

// Each refresh token works once here, so the source has to keep the unsaved one.
func TestARefreshThatCannotBeSavedIsUsedAndSavedLater(t *testing.T) {
	g := newGoogle(t, behavior{shortLived: true, rotate: true})
	c := g.signedIn()
	var output strings.Builder
	c.Output = &output
	before := readFile(t, c.TokenFile)
	unblock := blockLock(t, c)

	ts, err := TokenSource(t.Context(), c)
	require.NoError(t, err)
	first := accessToken(t, ts)
	assert.NotEqual(t, first, accessToken(t, ts))
	assert.Equal(t, before, readFile(t, c.TokenFile))
	assert.Equal(t, 1, strings.Count(output.String(), "token in memory"))

	unblock()
	last := accessToken(t, ts)
	assert.Equal(t, last, saved(t, c.TokenFile).AccessToken)
}

func TestARefreshIsUsedWhenWritingTheFileFails(t *testing.T) {
	c := newGoogle(t, behavior{shortLived: true}).signedIn()
	var output strings.Builder
	c.Output = &output
	// This name has room for the lock's suffix, but not for a temporary file's.
	longName := filepath.Join(t.TempDir(), strings.Repeat("x", 250))
	require.NoError(t, os.Rename(c.TokenFile, longName))
	c.TokenFile = longName

	ts, err := TokenSource(t.Context(), c)
	require.NoError(t, err)
	assert.NotEqual(t, saved(t, longName).AccessToken, accessToken(t, ts))
	assert.Contains(t, output.String(), "saving token file")
}

func TestANewSignInReplacesAnUnsavedRefresh(t *testing.T) {
	g, c, running := expiredSource(t)
	unblock := blockLock(t, c)
	accessToken(t, running)
	unblock()

	g.revoke()
	g.behave(behavior{})
	_, err := TokenSource(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, saved(t, c.TokenFile).AccessToken, accessToken(t, running))
}

func TestNoSignInStartsThatCouldNotBeSaved(t *testing.T) {
	g := newGoogle(t, behavior{})
	for _, c := range []Config{g.config(), g.signedIn()} {
		blockLock(t, c)
		g.revoke()
		_, err := TokenSource(t.Context(), c)
		assert.ErrorContains(t, err, "locking token file")
	}
	assert.Equal(t, 1, g.counts().signIns)
}

// rejecting returns a client whose endpoint answers 401 to some tokens.
func rejecting(t *testing.T, ts oauth2.TokenSource, rejects func(token string) bool) (*gmailmcp.Client, *gmailmcptest.Server) {
	t.Helper()
	box := gmailmcptest.NewServer()
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !rejects(confidential.Token(r)) {
			r.Header.Set("Authorization", "Bearer "+gmailmcptest.Token)
		}
		box.ServeHTTP(w, r)
	}))
	t.Cleanup(endpoint.Close)
	quickly := gmailmcp.WithRetry(gmailmcp.RetryPolicy{Initial: time.Nanosecond})
	c, err := gmailmcp.NewClient(t.Context(), option.WithEndpoint(endpoint.URL), option.WithTokenSource(ts), quickly)
	require.NoError(t, err)
	return c, box
}

func TestAClientGetsARejectedTokenReplaced(t *testing.T) {
	g := newGoogle(t, behavior{})
	ts, err := TokenSource(t.Context(), g.config())
	require.NoError(t, err)
	withdrawn, err := ts.Token()
	require.NoError(t, err)
	c, box := rejecting(t, ts, func(token string) bool { return token == withdrawn.AccessToken })

	var sends sync.WaitGroup
	for range 8 {
		sends.Go(func() {
			_, err := c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{To: []string{"bo@example.com"}})
			assert.NoError(t, err)
		})
	}
	sends.Wait()
	assert.Len(t, box.Sent(), 8)
	assert.Equal(t, counts{signIns: 1, refreshes: 1}, g.counts())
}

func TestARejectionThatNoRefreshMendsIsTriedOnlyOnceMore(t *testing.T) {
	g := newGoogle(t, behavior{})
	ts, err := TokenSource(t.Context(), g.config())
	require.NoError(t, err)
	c, _ := rejecting(t, ts, func(string) bool { return true })

	_, err = c.ListLabels(t.Context())
	assert.ErrorIs(t, err, gmailmcp.ErrUnauthenticated)
	assert.Equal(t, 2, c.Usage().Calls)

	g.revoke()
	_, err = c.ListLabels(t.Context())
	assert.ErrorIs(t, err, ErrSignInRequired)
}
