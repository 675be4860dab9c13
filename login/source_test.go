package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// staleSource returns a source whose next Token has to refresh.
func staleSource(t *testing.T) (*google, Config, oauth2.TokenSource) {
	g := newGoogle(t, habits{shortLived: true})
	c := g.config()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ts, err := TokenSource(ctx, c)
	require.NoError(t, err)
	return g, c, ts
}

func TestRefreshOutlivesTheContextAndKeepsWhatTheReplyOmits(t *testing.T) {
	g, c, ts := staleSource(t)
	before := saved(t, c.TokenFile)
	g.behave(habits{noScope: true})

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
	g, c, running := staleSource(t)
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
	_, c, ts := staleSource(t)
	require.NoError(t, os.Remove(c.TokenFile))
	_, err := ts.Token()
	assert.ErrorIs(t, err, ErrSignInRequired)
	assert.NoFileExists(t, c.TokenFile)
}

func TestScopeWithdrawnLater(t *testing.T) {
	g := newGoogle(t, habits{shortLived: true})
	ts, err := TokenSource(t.Context(), g.signedIn(scopeModify, scopeSettings))
	require.NoError(t, err)
	g.behave(habits{untick: scopeSettings})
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
			g, c, ts := staleSource(t)
			before := readFile(t, c.TokenFile)
			g.behave(habits{token: tc.token})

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

			g.behave(habits{})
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
	_, c, _ := staleSource(t)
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
