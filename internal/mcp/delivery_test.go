package mcp

import (
	"bytes"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http2"
)

func TestARequestIsNotSentUntilItsLastByteIsRead(t *testing.T) {
	for unread, want := range map[int64]Stage{0: Interrupted, 1: NotSent, 1000: NotSent} {
		var body io.Reader
		c := inMemory(func(r *http.Request) (*http.Response, error) {
			body = r.Body
			_, _ = io.CopyN(io.Discard, r.Body, r.ContentLength-unread)
			return nil, io.ErrUnexpectedEOF
		})
		assert.Equal(t, want, failureOf(t, c, "{}").Stage)
		rest, _ := io.ReadAll(body)
		assert.Empty(t, rest, "the rest can no longer be sent")
	}
}

// tries returns middleware that reads the whole body, as one that logs it does,
// and makes up to n attempts of its own.
func tries(n int, next http.RoundTripper) roundTripper {
	return func(r *http.Request) (resp *http.Response, err error) {
		body, _ := io.ReadAll(r.Body)
		for range n {
			r = r.Clone(r.Context())
			r.Body = io.NopCloser(bytes.NewReader(body))
			if resp, err = next.RoundTrip(r); err == nil {
				break
			}
		}
		return resp, err
	}
}

func TestARefusedConnectionIsNotSentEvenIfMiddlewareReadTheBody(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	assert.Equal(t, NotSent, failureOf(t, newClient(closed.URL, tries(1, new(http.Transport))), "{}").Stage)
}

// An ending is how a server ends a stream in place of a reply.
type ending func(f *http2.Framer, stream uint32) error

func reset(code http2.ErrCode) ending {
	return func(f *http2.Framer, stream uint32) error { return f.WriteRSTStream(stream, code) }
}

func goAwayBefore(code http2.ErrCode) ending {
	return func(f *http2.Framer, _ uint32) error { return f.WriteGoAway(0, code, nil) }
}

// goAwayAfter accepts the stream and hangs up. Its note imitates a refusal.
func goAwayAfter(f *http2.Framer, stream uint32) error {
	_ = f.WriteGoAway(stream, http2.ErrCodeNo, []byte("http2: Transport received GOAWAY from server ErrCode:"))
	return io.EOF
}

// rudeServer reads each request whole, counts it, and gives it the next of the endings.
func rudeServer(t *testing.T, endings ...ending) (*httptest.Server, *atomic.Int32) {
	t.Helper()
	requests := new(atomic.Int32)
	serve := func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, err := io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		framer := http2.NewFramer(conn, conn)
		if err == nil {
			err = framer.WriteSettings()
		}
		for err == nil {
			var frame http2.Frame
			frame, err = framer.ReadFrame()
			if data, ok := frame.(*http2.DataFrame); ok && data.StreamEnded() {
				end := endings[int(requests.Add(1)-1)%len(endings)]
				err = end(framer, data.StreamID)
			}
		}
	}
	server := httptest.NewUnstartedServer(nil)
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": serve}
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	t.Cleanup(server.CloseClientConnections)
	return server, requests
}

func TestHTTP2NeverReplaysARequestAndTellsWhichDidNotRun(t *testing.T) {
	for name, tc := range map[string]struct {
		end  ending
		want Stage
	}{
		"refused stream":          {end: reset(http2.ErrCodeRefusedStream), want: NotSent},
		"graceful GOAWAY before":  {end: goAwayBefore(http2.ErrCodeNo), want: NotSent},
		"GOAWAY before, an error": {end: goAwayBefore(http2.ErrCodeEnhanceYourCalm), want: NotSent},
		"GOAWAY after":            {end: goAwayAfter, want: Interrupted},
		"protocol error":          {end: reset(http2.ErrCodeProtocol), want: Interrupted},
		"internal error":          {end: reset(http2.ErrCodeInternal), want: Interrupted},
	} {
		t.Run(name, func(t *testing.T) {
			server, requests := rudeServer(t, tc.end)
			// Google's pool for client certificates has the HTTP/2 code of x/net.
			standard := server.Client().Transport.(*http.Transport)
			external := &http.Transport{TLSClientConfig: standard.TLSClientConfig.Clone()}
			require.NoError(t, http2.ConfigureTransport(external)) //nolint:staticcheck // as Google's does
			for i, transport := range []http.RoundTripper{standard, external, tries(1, standard)} {
				assert.Equal(t, tc.want, failureOf(t, newClient(server.URL, transport), "{}").Stage, i)
				assert.EqualValues(t, i+1, requests.Load())
			}
		})
	}
}

func TestARefusalOfMiddlewaresOwnRetryProvesNothing(t *testing.T) {
	server, _ := rudeServer(t, reset(http2.ErrCodeInternal), reset(http2.ErrCodeRefusedStream))
	failure := failureOf(t, newClient(server.URL, tries(2, server.Client().Transport)), "{}")
	assert.ErrorContains(t, failure, "REFUSED_STREAM")
	assert.Equal(t, Interrupted, failure.Stage)
}
