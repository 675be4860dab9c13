package gmailmcp

import (
	"context"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// These tests reach what a caller cannot: a keyboard, and the shared transport's trust.

func TestLinesTypedBeforeAQuestionDoNotAnswerIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		later, keys := io.Pipe()
		time.AfterFunc(time.Second, func() { _, _ = io.WriteString(keys, "2\n") })
		term := newTerminal(io.MultiReader(strings.NewReader("1\n1\n"), later), io.Discard)
		term.keyboard = true
		choice, err := term.approve(t.Context(), &Approval{Options: []ApprovalOption{{Choice: AllowOnce}, {Choice: DenyOnce}}})
		require.NoError(t, err)
		assert.Equal(t, DenyOnce, choice)
	})
}

func TestTheSharedTransportSpeaksHTTP2AndBoundsAColdBurst(t *testing.T) {
	var dialled atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			dialled.Add(1)
		}
	}
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // Spare dials are given up midway.
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	pool := connections.base.(*http.Transport).Clone()
	defer pool.CloseIdleConnections()
	pool.TLSClientConfig.RootCAs = x509.NewCertPool()
	pool.TLSClientConfig.RootCAs.AddCert(server.Certificate())

	var wg sync.WaitGroup
	for range 1000 {
		wg.Go(func() {
			if resp, err := (&http.Client{Transport: pool}).Get(server.URL); assert.NoError(t, err) {
				resp.Body.Close()
				assert.Equal(t, 2, resp.ProtoMajor)
			}
		})
	}
	wg.Wait()
	t.Log("dialled:", dialled.Load())
	assert.Less(t, dialled.Load(), int32(400))
}

func TestARefreshHasATimeLimitUnlessTheCallerGaveAClient(t *testing.T) {
	assert.Positive(t, refreshContext(t.Context()).Value(oauth2.HTTPClient).(*http.Client).Timeout)
	own := new(http.Client)
	assert.Same(t, own, refreshContext(context.WithValue(t.Context(), oauth2.HTTPClient, own)).Value(oauth2.HTTPClient))
}
