package transport

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"
)

// clientCertificateSource presents httptest's own certificate.
func clientCertificateSource(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return &server.TLS.Certificates[0], nil
}

func TestAClientCertificateIsPresentedByItsClientOnly(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, len(r.TLS.PeerCertificates), " certificates, ", r.Header.Get("Authorization"))
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	endpoint := option.WithEndpoint(server.URL)
	without := connect(t, config, endpoint, withToken)

	t.Setenv(certificatesVariable, "true")
	certificate := option.WithClientCertSource(clientCertificateSource)
	for _, way := range []string{"token source", "newer library"} {
		conn := connect(t, withMiddleware(passThrough), endpoint, waysToGive(goodToken)[way], certificate)
		assert.Equal(t, "1 certificates, Bearer good", mustCall(t, conn), way)
	}
	assert.Equal(t, "0 certificates, Bearer good", mustCall(t, without))
}

func TestAClientCertificateSelectsTheMTLSEndpoint(t *testing.T) {
	assert.Equal(t, config.Endpoint, connect(t, config, withToken).Endpoint)

	t.Setenv(certificatesVariable, "true")
	certificate := option.WithClientCertSource(clientCertificateSource)
	assert.Equal(t, "https://mail.mtls.googleapis.com/mcp", connect(t, config, withToken, certificate).Endpoint)

	t.Setenv("GOOGLE_API_USE_MTLS_ENDPOINT", "never")
	assert.Equal(t, config.Endpoint, connect(t, config, withToken, certificate).Endpoint)
}

func TestStalledUsersOnHTTP1DoNotBlockAnother(t *testing.T) {
	const stalledCalls = 13 * 8 // users, each with the calls of one FetchThreads
	arrived := make(chan struct{}, stalledCalls)
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stall" {
			_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice a hang-up.
			arrived <- struct{}{}
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	var stalled sync.WaitGroup
	defer stalled.Wait()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	for range stalledCalls {
		conn := connect(t, config, withToken, option.WithEndpoint(server.URL+"/stall"))
		stalled.Go(func() { _, _ = call(ctx, conn) })
	}
	for range stalledCalls {
		select {
		case <-arrived:
		case <-ctx.Done():
			require.Fail(t, "a call got no connection")
		}
	}
	_, err := call(ctx, connect(t, config, withToken, option.WithEndpoint(server.URL)))
	assert.NoError(t, err)
}

func TestAColdBurstOnHTTP2DialsFewConnections(t *testing.T) {
	const calls = 20 * maxDials
	var dialled atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	server.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: calls}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			dialled.Add(1)
		}
	}
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()

	var burst sync.WaitGroup
	for range calls {
		conn := connect(t, config, withToken, option.WithEndpoint(server.URL))
		burst.Go(func() {
			_, err := call(t.Context(), conn)
			assert.NoError(t, err)
		})
	}
	burst.Wait()
	t.Log(dialled.Load(), "connections for", calls, "calls")
	assert.Less(t, int(dialled.Load()), calls/2)
}
