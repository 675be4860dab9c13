package gmailmcp

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"
	htransport "google.golang.org/api/transport/http"

	"gmailmcp.example/gmailmcp/internal/confidential"
)

// connections is the pool that all clients share. Tokens are added above it.
var connections = network{&http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
	ForceAttemptHTTP2:   true,
	MaxIdleConnsPerHost: 100,
	MaxConnsPerHost:     100, // Else a cold burst dials once for each call, before HTTP/2 is known.
	IdleConnTimeout:     90 * time.Second,
	TLSHandshakeTimeout: 10 * time.Second,
	HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second}, // finds dead connections
}}

// tracedConnections adds a span to a call that is part of a trace. Google's
// transport would instrument every call, at a fifth of a small one's CPU.
var tracedConnections = otelhttp.NewTransport(connections, otelhttp.WithFilter(func(r *http.Request) bool {
	return trace.SpanContextFromContext(r.Context()).IsValid()
}))

// network marks its errors, so that any other must be the credentials'.
type network struct{ base http.RoundTripper }

type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

func (n network) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := n.base.RoundTrip(r)
	if err != nil {
		return nil, networkError{err}
	}
	return resp, nil
}

// connect sets the client's endpoint and HTTP client from Google's options.
func (c *Client) connect(ctx context.Context, opts []option.ClientOption) error {
	// Given an HTTP client, Google's constructor only resolves the endpoint and
	// hands the client back. The caller's, if there is one, replaces ours.
	ours := new(http.Client)
	given, endpoint, err := htransport.NewClient(ctx, slices.Concat([]option.ClientOption{option.WithHTTPClient(ours), unvalidated}, opts)...)
	if err != nil {
		return err
	}
	if !confidential.URL(endpoint) {
		return fmt.Errorf("endpoint %q must be an https URL, or http on loopback, to keep the token secret", endpoint)
	}
	if given != ours {
		_, _, err = htransport.NewClient(ctx, opts...) // refuses options that the caller's client would ignore
	} else {
		var base http.RoundTripper = tracedConnections
		if slices.Contains(opts, option.WithTelemetryDisabled()) {
			base = connections
		}
		ours.Transport, err = htransport.NewTransport(refreshContext(ctx), base, append(opts, option.WithTelemetryDisabled())...)
	}
	if err != nil {
		return err
	}
	client := *given
	if auth, ok := given.Transport.(*oauth2.Transport); ok && given != ours {
		client.Transport = &oauth2.Transport{Source: auth.Source, Base: network{cmp.Or(auth.Base, http.DefaultTransport)}}
	} else {
		c.opaqueHTTP = given != ours
	}
	// An oauth2 transport would add the token to each hop of a redirect.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.mcp.HTTP, c.mcp.Endpoint = &client, endpoint
	return nil
}

// refreshContext is what credentials keep for all their refreshes. One refresh
// that hung would hold up every later call, so each has a time limit.
func refreshContext(ctx context.Context) context.Context {
	ctx = context.WithoutCancel(ctx)
	if ctx.Value(oauth2.HTTPClient) != nil {
		return ctx
	}
	return context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: 30 * time.Second})
}
