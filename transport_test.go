package gmailmcp_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestATokenNeverGoesOverPlainHTTPOffLoopback(t *testing.T) {
	for endpoint, allowed := range map[string]bool{
		"http://mail.example/mcp": false, "HTTP://localhost.example/": false, "http://127.0.0.1@mail.example/": false, "ftp://localhost/": false,
		"http://localhost:1/": true, "http://[::1]:1/": true, "https://mail.example/": true, "mail.example": true,
	} {
		s := &script{replies: []canned{payload(`{}`)}}
		c, err := gmailmcp.NewClient(t.Context(), inMemory(s), option.WithEndpoint(endpoint))
		if !allowed {
			assert.ErrorContains(t, err, "https", endpoint)
			continue
		}
		require.NoError(t, err, endpoint)
		assert.NoError(t, errOf(c.ListLabels(t.Context())))
	}
}

func TestATokenNeverFollowsARedirect(t *testing.T) {
	target := &script{replies: []canned{payload(`{}`)}}
	elsewhere := httptest.NewServer(target)
	defer elsewhere.Close()
	redirect := http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect)
	own := oauth2.NewClient(t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "secret"}))

	assertKinds(t, errOf(loopback(t, redirect).ListLabels(t.Context())), gmailmcp.ErrProtocol)
	assertKinds(t, errOf(loopbackWith(t, redirect, option.WithHTTPClient(own)).ListLabels(t.Context())), gmailmcp.ErrProtocol)
	assert.Empty(t, target.requests)
	assert.Nil(t, own.CheckRedirect, "the caller's client is not changed")
}

func TestATokenNeverReachesAnError(t *testing.T) {
	for place, reply := range map[string]string{
		"a page":        "HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\nthe proxy refused TOKEN",
		"a status line": "Bearer TOKEN\r\n\r\n",
		"a header":      "HTTP/1.1 200 OK\r\nTOKEN\r\n\r\n",
		"a redirect":    "HTTP/1.1 302 Found\r\nLocation: http://[TOKEN\r\n\r\n",
		"a trailer":     "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nTOKEN\r\n\r\n",
	} {
		c := loopback(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, strings.ReplaceAll(reply, "TOKEN", gmailmcptest.Token))
		}), noRetries)
		_, err := c.ListLabels(t.Context())
		assert.NotContains(t, fmt.Sprintf("%v %+v", err, details(t, err).Unwrap()), gmailmcptest.Token, place)
	}
}

func TestAnHTTPClientWithoutATokenIsNamedAsTheCause(t *testing.T) {
	c := loopbackWith(t, gmailmcptest.NewServer(), option.WithHTTPClient(new(http.Client)))
	_, err := c.ListLabels(t.Context())
	assertKinds(t, err, gmailmcp.ErrUnauthenticated)
	assert.ErrorContains(t, err, "WithHTTPClient")
}

func grantToken(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, gmailmcptest.Token)
}

// serviceAccount returns credentials whose tokens come from a loopback server, and what they asked it for.
func serviceAccount(t *testing.T) (key []byte, claims *atomic.Value) {
	t.Helper()
	claims = new(atomic.Value)
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.FormValue("assertion"), ".")[1])
		claims.Store(string(asked))
		grantToken(w, r)
	}))
	t.Cleanup(tokens.Close)
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	key, err = json.Marshal(map[string]string{
		"type": "service_account", "client_email": "robot@example.com", "token_uri": tokens.URL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)})),
	})
	require.NoError(t, err)
	return key, claims
}

func TestCredentialsGetTheDefaultScope(t *testing.T) {
	key, claims := serviceAccount(t)
	endpoint := httptest.NewServer(gmailmcptest.NewServer())
	defer endpoint.Close()
	for scope, opt := range map[string]option.ClientOption{
		gmailmcp.ScopeModify: noRetries, gmailmcp.ScopeReadonly: gmailmcp.WithReadOnly(), gmailmcp.ScopeSettings: option.WithScopes(gmailmcp.ScopeSettings),
	} {
		c := newClient(t, option.WithAuthCredentialsJSON(option.ServiceAccount, key), option.WithEndpoint(endpoint.URL), opt)
		require.NoError(t, errOf(c.ListLabels(t.Context())))
		assert.Contains(t, claims.Load(), `"scope":"`+scope+`"`)
	}
}

func TestTheTokenRefreshesAfterNewClientsContextEnds(t *testing.T) {
	tokens, endpoint := httptest.NewServer(http.HandlerFunc(grantToken)), httptest.NewServer(gmailmcptest.NewServer())
	defer tokens.Close()
	defer endpoint.Close()
	user := []byte(`{"type":"authorized_user","client_id":"i","client_secret":"s","refresh_token":"r","token_uri":"` + tokens.URL + `"}`)

	ctx, cancel := context.WithCancel(t.Context())
	//nolint:staticcheck // This option takes Google's older auth code, which keeps the context.
	c, err := gmailmcp.NewClient(ctx, option.WithCredentialsJSON(user), option.WithEndpoint(endpoint.URL), noRetries)
	require.NoError(t, err)
	cancel()
	assert.NoError(t, errOf(c.ListLabels(t.Context())))
}

func TestLogsHoldNoTokenAddressOrMail(t *testing.T) {
	key, _ := serviceAccount(t)
	box := gmailmcptest.NewServer()
	endpoint := httptest.NewServer(box)
	defer endpoint.Close()
	var log bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	c := newClient(t, option.WithAuthCredentialsJSON(option.ServiceAccount, key), option.WithEndpoint(endpoint.URL), option.WithLogger(logger))

	box.FailNext("reply", gmailmcptest.ToolError(200, "Invalid: ann@example.com"))
	box.RequireApproval("send_message")
	for _, call := range everyTool(t.Context(), c, seed(box)) {
		_ = call()
	}
	assert.Contains(t, log.String(), "tool=get_thread attempt=1 outcome=ok")
	assert.Contains(t, log.String(), `tool=reply attempt=1 outcome="invalid argument"`)
	for _, secret := range []string{gmailmcptest.Token, "assertion", "@example.com", "Friday", "Plans", "Hello"} {
		assert.NotContains(t, log.String(), secret)
	}
}

type tokenFunc func() (*oauth2.Token, error)

func (f tokenFunc) Token() (*oauth2.Token, error) { return f() }

func TestAFailedRefreshMeansTheCallDidNotRun(t *testing.T) {
	refusal := func(status int) error {
		return &oauth2.RetrieveError{Response: &http.Response{StatusCode: status}, ErrorCode: "some_code"}
	}
	for name, tc := range map[string]struct {
		err, kind error
		attempts  int
	}{
		"dead refresh token": {refusal(400), gmailmcp.ErrUnauthenticated, 1},
		"no saved token":     {errors.New("no file"), gmailmcp.ErrUnauthenticated, 1},
		"no way to it":       {errors.New("oauth2: cannot fetch token: refused"), gmailmcp.ErrUnavailable, 8},
		"token server down":  {refusal(503), gmailmcp.ErrUnavailable, 8},
	} {
		attempts := 0
		tokens := tokenFunc(func() (*oauth2.Token, error) { attempts++; return nil, tc.err })
		for _, credentials := range []option.ClientOption{option.WithTokenSource(tokens), option.WithHTTPClient(oauth2.NewClient(t.Context(), tokens))} {
			s := &script{}
			_, err := loopbackWith(t, s, credentials, quickRetries).SendMessage(t.Context(), hello)
			assertKinds(t, err, tc.kind)
			assert.ErrorIs(t, err, tc.err, name)
			assert.Empty(t, s.requests, name)
		}
		assert.Equal(t, 2*tc.attempts, attempts, name)
	}
}

func TestATokenServersEchoNeverReachesAnError(t *testing.T) {
	echo := &oauth2.RetrieveError{Response: &http.Response{StatusCode: http.StatusBadRequest, Status: "400 Bad Request"}, Body: []byte(`{"error":"unauthorized_client","got":"refresh_token=SECRET"}`)}
	_, err := loopbackWith(t, &script{}, option.WithTokenSource(tokenFunc(func() (*oauth2.Token, error) { return nil, echo }))).ListLabels(t.Context())
	assert.ErrorContains(t, err, "400 Bad Request: unauthorized_client")
	assert.NotContains(t, err.Error(), "SECRET")
}

func TestASlowRefreshObeysTheDeadlineAndSendsNothingLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := tokenFunc(func() (*oauth2.Token, error) {
			<-time.After(30 * time.Second)
			return &oauth2.Token{AccessToken: "late"}, nil
		})
		delivered := make(chan []byte, 1)
		heedless := roundTripper(func(r *http.Request) (*http.Response, error) { // It does not look at the context.
			body, err := io.ReadAll(r.Body)
			delivered <- body
			return nil, errors.Join(err, io.EOF)
		})
		// The wrapper hides the token source, so the request goes on when the token comes.
		hidden := roundTripper((&oauth2.Transport{Source: slow, Base: heedless}).RoundTrip)
		c := newClient(t, option.WithHTTPClient(&http.Client{Transport: hidden}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()

		start := time.Now()
		_, err := c.SendMessage(ctx, hello)
		assert.Equal(t, time.Second, time.Since(start))
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assertKinds(t, err)
		assert.Empty(t, <-delivered)
	})
}

// observed is what a caller and a server see of one call.
type observed struct {
	err, userAgent, trace string
	attempts              int
}

func TestPassThroughMiddlewareChangesNothing(t *testing.T) {
	otel.SetTextMapPropagator(propagation.TraceContext{})
	parent := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}})
	ctx := trace.ContextWithSpanContext(t.Context(), parent)
	passThrough := gmailmcp.WithMiddleware(func(next http.RoundTripper) http.RoundTripper { return roundTripper(next.RoundTrip) })
	observe := func(reply canned, opts ...option.ClientOption) observed {
		s := &script{replies: []canned{reply}}
		c := loopbackWith(t, s, append(opts, quickRetries)...)
		_, err := c.ListLabels(ctx)
		seen := observed{err: fmt.Sprint(err), attempts: c.Usage().Calls}
		for _, r := range s.requests {
			seen.userAgent, seen.trace = r.header.Get("User-Agent"), r.header.Get("Traceparent")
		}
		return seen
	}

	good := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: gmailmcptest.Token})
	missing := tokenFunc(func() (*oauth2.Token, error) { return nil, errors.New("no saved token") })
	for name, tc := range map[string]struct {
		tokens   oauth2.TokenSource
		reply    canned
		attempts int
	}{
		"success":        {tokens: good, reply: payload(`{}`), attempts: 1},
		"outage":         {tokens: good, reply: toolError(http.StatusServiceUnavailable, "Down"), attempts: 8},
		"rejected token": {tokens: good, reply: toolError(http.StatusUnauthorized, "Who?"), attempts: 1},
		"no token":       {tokens: missing, attempts: 1},
	} {
		for _, credentials := range []option.ClientOption{option.WithTokenSource(tc.tokens), option.WithHTTPClient(oauth2.NewClient(ctx, tc.tokens))} {
			wrapped := observe(tc.reply, credentials, passThrough)
			assert.Equal(t, observe(tc.reply, credentials), wrapped, name)
			assert.Equal(t, tc.attempts, wrapped.attempts, name)
		}
	}

	wrapped := observe(payload(`{}`), option.WithTokenSource(good), passThrough)
	assert.Contains(t, wrapped.trace, parent.TraceID().String())
	assert.Regexp(t, `^gmailmcp/[\d.]+ \(gzip\)$`, wrapped.userAgent)
}

// retryOnce is middleware that sends a request again after any failure.
func retryOnce(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		body, _ := io.ReadAll(r.Body)
		send := func() (*http.Response, error) {
			try := r.Clone(r.Context())
			try.Body = io.NopCloser(bytes.NewReader(body))
			return next.RoundTrip(try)
		}
		if resp, err := send(); err == nil {
			return resp, nil
		}
		return send()
	})
}

func TestMiddlewareThatRetriesCannotSendAMailTwice(t *testing.T) {
	box, _ := newMailbox(t)
	c := loopback(t, box, gmailmcp.WithMiddleware(retryOnce), noRetries)

	box.FailNext("send_message", gmailmcptest.LostReply())
	assertKinds(t, errOf(c.SendMessage(t.Context(), hello)), gmailmcp.ErrOutcomeUnknown)
	assert.Len(t, box.Sent(), 1)

	box.FailNext("list_labels", gmailmcptest.LostReply())
	assert.NoError(t, errOf(c.ListLabels(t.Context())), "it may repeat a read")
}

func TestTheClientsOwnRetryOfASendPassesMiddleware(t *testing.T) {
	box, c := newMailbox(t, gmailmcp.WithMiddleware(retryOnce), quickRetries)
	box.FailNext("send_message", gmailmcptest.RateLimited())
	require.NoError(t, errOf(c.SendMessage(t.Context(), hello)))
	assert.Len(t, box.Sent(), 1)
}
