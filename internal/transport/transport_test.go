package transport

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/api/option"
)

func TestPassThroughMiddlewareChangesNoHeader(t *testing.T) {
	endpoint := serve(t, echo)
	ways := waysToGive(goodToken)
	ways["opaque client"] = opaqueClient(goodToken)
	for name, credentials := range ways {
		bare := mustCall(t, connect(t, config, endpoint, credentials))
		assert.Contains(t, bare, "Authorization: Bearer good", name)
		assert.Contains(t, bare, "User-Agent: library/1 (gzip)", name)
		assert.Equal(t, bare, mustCall(t, connect(t, withMiddleware(passThrough), endpoint, credentials)), name)
	}
}

func TestMiddlewareRunsInOrderAndSeesTheToken(t *testing.T) {
	for name, credentials := range waysToGive(goodToken) {
		var seen []string
		note := func(place string) func(http.RoundTripper) http.RoundTripper {
			return func(next http.RoundTripper) http.RoundTripper {
				return roundTripper(func(r *http.Request) (*http.Response, error) {
					seen = append(seen, place+" "+r.Header.Get("Authorization"))
					return next.RoundTrip(r)
				})
			}
		}
		mustCall(t, connect(t, withMiddleware(note("first"), note("second")), serve(t, echo), credentials))
		assert.Equal(t, []string{"first Bearer good", "second Bearer good"}, seen, name)
	}
}

func TestMiddlewareCannotLetNetHTTPReplay(t *testing.T) {
	addsGetBody := func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			r = r.Clone(r.Context())
			r.GetBody = func() (io.ReadCloser, error) { return http.NoBody, nil }
			return next.RoundTrip(r)
		})
	}
	network := roundTripper(func(r *http.Request) (*http.Response, error) {
		assert.Nil(t, r.GetBody)
		return &http.Response{Body: http.NoBody}, nil
	})
	mustCall(t, connect(t, withMiddleware(addsGetBody), option.WithHTTPClient(&http.Client{Transport: network})))
}

func TestNilMiddlewareIsRefused(t *testing.T) {
	returnsNil := func(http.RoundTripper) http.RoundTripper { return nil }
	for _, c := range []Config{withMiddleware(nil), withMiddleware(returnsNil)} {
		for _, credentials := range waysToGive(goodToken) {
			_, err := New(t.Context(), c, options{credentials})
			assert.ErrorContains(t, err, "WithMiddleware")
		}
	}
}

func TestOnlyACallInATraceIsTraced(t *testing.T) {
	otel.SetTextMapPropagator(propagation.TraceContext{})
	parent := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}})
	inTrace := trace.ContextWithSpanContext(t.Context(), parent)
	endpoint := serve(t, echo)
	for _, c := range []Config{config, withMiddleware(passThrough)} {
		headers, err := call(inTrace, connect(t, c, endpoint, withToken))
		require.NoError(t, err)
		assert.Contains(t, headers, "Traceparent: 00-"+parent.TraceID().String())

		headers, err = call(inTrace, connect(t, c, endpoint, withToken, option.WithTelemetryDisabled()))
		require.NoError(t, err)
		assert.NotContains(t, headers, "Traceparent")
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/", r.URL.Path)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(http.StatusFound)
	})
	for _, credentials := range waysToGive(goodToken) {
		mustCall(t, connect(t, config, endpoint, credentials))
	}
}

func TestOnlyAClientThatHidesItsTokenSourceIsOpaque(t *testing.T) {
	for name, credentials := range waysToGive(goodToken) {
		assert.False(t, connect(t, config, credentials).Opaque, name)
	}
	own := new(http.Client)
	assert.True(t, connect(t, config, option.WithHTTPClient(own)).Opaque)
	assert.Equal(t, new(http.Client), own, "the caller's client is not changed")
}

func TestAnEndpointThatWouldExposeTheTokenIsRefused(t *testing.T) {
	_, err := New(t.Context(), config, options{withToken, option.WithEndpoint("http://mail.example/")})
	assert.ErrorContains(t, err, "https")
}
