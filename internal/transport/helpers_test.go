//go:debug x509usefallbackroots=1

package transport

import (
	"context"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"cloud.google.com/go/auth"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"
)

// TestMain trusts httptest's certificate, so that the shared pool can be tested over TLS.
func TestMain(m *testing.M) {
	server := httptest.NewTLSServer(nil)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	x509.SetFallbackRoots(roots)
	server.Close()
	os.Exit(m.Run())
}

var (
	config    = Config{Endpoint: "https://mail.googleapis.com/mcp", Scope: "default-scope", UserAgent: "library/1"}
	goodToken = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "good"})
	withToken = option.WithTokenSource(goodToken)
)

type tokenFunc func() (*oauth2.Token, error)

func (f tokenFunc) Token() (*oauth2.Token, error) { return f() }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func passThrough(next http.RoundTripper) http.RoundTripper { return roundTripper(next.RoundTrip) }

func withMiddleware(wrap ...func(http.RoundTripper) http.RoundTripper) Config {
	c := config
	c.Middleware = wrap
	return c
}

// provider is a token source for Google's newer auth library.
type provider struct{ source oauth2.TokenSource }

func (p provider) Token(context.Context) (*auth.Token, error) {
	token, err := p.source.Token()
	if err != nil {
		return nil, err
	}
	return &auth.Token{Value: token.AccessToken}, nil
}

// waysToGive returns an option for each kind of auth layer that can be looked into.
func waysToGive(source oauth2.TokenSource) map[string]option.ClientOption {
	return map[string]option.ClientOption{
		"token source":  option.WithTokenSource(source),
		"newer library": option.WithAuthCredentials(auth.NewCredentials(&auth.CredentialsOptions{TokenProvider: provider{source}})),
		"oauth2 client": option.WithHTTPClient(&http.Client{Transport: &oauth2.Transport{Source: source}}),
	}
}

// opaqueClient hides its token source.
func opaqueClient(source oauth2.TokenSource) option.ClientOption {
	return option.WithHTTPClient(&http.Client{Transport: passThrough(&oauth2.Transport{Source: source})})
}

func serve(t *testing.T, h http.HandlerFunc) option.ClientOption {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return option.WithEndpoint(server.URL)
}

// echo answers with the request's headers.
func echo(w http.ResponseWriter, r *http.Request) { _ = r.Header.Write(w) }

func connect(t *testing.T, c Config, opts ...option.ClientOption) *Connection {
	t.Helper()
	conn, err := New(t.Context(), c, opts)
	require.NoError(t, err)
	return conn
}

func post(ctx context.Context, conn *Connection) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, conn.Endpoint, strings.NewReader("{}"))
	if err != nil {
		return nil, err
	}
	return conn.HTTP.Do(r)
}

// call returns the body of the reply to one request.
func call(ctx context.Context, conn *Connection) (string, error) {
	resp, err := post(ctx, conn)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func mustCall(t *testing.T, conn *Connection) string {
	t.Helper()
	body, err := call(t.Context(), conn)
	require.NoError(t, err)
	return body
}
