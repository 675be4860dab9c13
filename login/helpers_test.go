package login

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	testClientID  = "1234-sample.apps.googleusercontent.com"
	testSecret    = "sample-client-secret"
	scopeSettings = scopePrefix + "gmail.settings.basic"
)

// google is an OAuth server on loopback, with a person who consents at once.
type google struct {
	*httptest.Server
	t *testing.T

	mu        sync.Mutex
	behavior  behavior
	codes     map[string]url.Values // the request that each code answers
	grants    map[string]string     // the scopes of each live refresh token
	signIns   int
	refreshes int
}

// behavior is how a test makes google act.
type behavior struct {
	shortLived     bool             // access tokens are stale on arrival
	rotate         bool             // a refresh token works once
	noRefreshToken bool             // not even at sign-in
	noScope        bool             // replies do not list scopes
	untick         string           // the person withholds this scope
	deny           bool             // the person cancels
	token          http.HandlerFunc // stands in for the token endpoint
}

func newGoogle(t *testing.T, h behavior) *google {
	g := &google{t: t, behavior: h, codes: map[string]url.Values{}, grants: map[string]string{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /auth", g.consent)
	mux.HandleFunc("POST /token", g.token)
	g.Server = httptest.NewServer(mux)
	t.Cleanup(g.Close)
	return g
}

func (g *google) consent(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	q := r.URL.Query()
	for name, want := range map[string]string{
		"client_id": testClientID, "response_type": "code", "code_challenge_method": "S256",
		"access_type": "offline", "prompt": "consent",
	} {
		assert.Equal(g.t, want, q.Get(name), name)
	}
	assert.Regexp(g.t, `^http://127\.0\.0\.1:\d+/$`, q.Get("redirect_uri"))

	g.signIns++
	answer := url.Values{"state": {q.Get("state")}}
	if g.behavior.deny {
		answer.Set("error", "access_denied")
		answer.Set("error_description", "<script>\x1b[2J")
	} else {
		code := "4/" + rand.Text()
		g.codes[code] = q
		answer.Set("code", code)
	}
	http.Redirect(w, r, q.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (g *google) token(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	if standIn := g.behavior.token; standIn != nil {
		g.mu.Unlock()
		standIn(w, r)
		return
	}
	defer g.mu.Unlock()
	if r.FormValue("client_id") != testClientID || r.FormValue("client_secret") != testSecret {
		refuse(w, http.StatusUnauthorized, "invalid_client", "Unauthorized")
		return
	}
	isRefresh := r.FormValue("grant_type") == "refresh_token"
	verify := g.verifyCode
	if isRefresh {
		verify = g.verifyRefreshToken
	}
	scope, ok := verify(r)
	if !ok {
		refuse(w, http.StatusBadRequest, "invalid_grant", "Bad Request")
		return
	}
	scope = strings.Join(slices.DeleteFunc(strings.Fields(scope), func(s string) bool { return s == g.behavior.untick }), " ")

	reply := struct {
		Access    string `json:"access_token"`
		Refresh   string `json:"refresh_token,omitempty"`
		Scope     string `json:"scope,omitempty"`
		ExpiresIn int    `json:"expires_in"`
	}{Access: "access-" + rand.Text(), ExpiresIn: 3599}
	if g.behavior.shortLived {
		reply.ExpiresIn = 1
	}
	if !g.behavior.noScope {
		reply.Scope = scope
	}
	if (!isRefresh || g.behavior.rotate) && !g.behavior.noRefreshToken {
		delete(g.grants, r.FormValue("refresh_token"))
		reply.Refresh = "refresh-" + rand.Text()
		g.grants[reply.Refresh] = scope
	}
	w.Header().Set("Content-Type", "application/json")
	assert.NoError(g.t, json.NewEncoder(w).Encode(reply))
}

func (g *google) verifyCode(r *http.Request) (scope string, ok bool) {
	asked := g.codes[r.FormValue("code")]
	delete(g.codes, r.FormValue("code"))
	sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	return asked.Get("scope"), asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(sum[:]) &&
		asked.Get("redirect_uri") == r.FormValue("redirect_uri")
}

func (g *google) verifyRefreshToken(r *http.Request) (scope string, ok bool) {
	g.refreshes++
	scope, ok = g.grants[r.FormValue("refresh_token")]
	return scope, ok
}

func refuse(w http.ResponseWriter, status int, code, description string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error": %q, "error_description": %q}`, code, description)
}

func (g *google) behave(h behavior) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.behavior = h
}

func (g *google) revoke() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.grants)
}

type counts struct{ signIns, refreshes int }

func (g *google) counts() counts {
	g.mu.Lock()
	defer g.mu.Unlock()
	return counts{signIns: g.signIns, refreshes: g.refreshes}
}

// config returns a Config with files of its own and a browser that follows the link.
func (g *google) config() Config {
	dir := g.t.TempDir()
	c := Config{
		ClientSecretFile: filepath.Join(dir, "client_secret.json"),
		TokenFile:        filepath.Join(dir, "token.json"),
		OpenURL:          func(link string) error { visit(g.t, link); return nil },
		Input:            strings.NewReader(""),
		Output:           io.Discard,
	}
	writeFile(g.t, c.ClientSecretFile, secretJSON(g.URL+"/auth", g.URL+"/token"))
	return c
}

// signedIn returns a Config whose token file holds a sign-in.
func (g *google) signedIn(scopes ...string) Config {
	c := g.config()
	c.Scopes = scopes
	_, err := TokenSource(g.t.Context(), c)
	require.NoError(g.t, err)
	return c
}

func secretJSON(authURL, tokenURL string) string {
	return fmt.Sprintf(`{"installed": {"client_id": %q, "project_id": "sample", "auth_uri": %q, "token_uri": %q,
		"client_secret": %q, "redirect_uris": ["http://localhost"]}}`, testClientID, authURL, tokenURL, testSecret)
}

// visit follows link as a browser does, and returns the page that it ends on.
func visit(t *testing.T, link string) (status int, body string) {
	resp, err := http.Get(link)
	require.NoError(t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, string(data)
}

// visitElsewhere follows link on another machine, and returns the address that it cannot reach.
func visitElsewhere(t *testing.T, link string) string {
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := browser.Get(link)
	require.NoError(t, err)
	defer resp.Body.Close()
	return resp.Header.Get("Location")
}

func writeFile(t *testing.T, path, content string) {
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func readFile(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func saved(t *testing.T, path string) (r record) {
	require.NoError(t, json.Unmarshal([]byte(readFile(t, path)), &r))
	return r
}
