package gmailmcp_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http2"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// overTLS starts a server and returns a client that speaks HTTP/1.1 or HTTP/2 to it.
func overTLS(t *testing.T, server *httptest.Server, h2 bool, opts ...option.ClientOption) *gmailmcp.Client {
	t.Helper()
	server.EnableHTTP2 = h2
	server.StartTLS()
	t.Cleanup(server.Close)
	token := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: gmailmcptest.Token})
	client := &http.Client{Transport: &oauth2.Transport{Source: token, Base: server.Client().Transport}}
	return newClient(t, append([]option.ClientOption{option.WithEndpoint(server.URL), option.WithHTTPClient(client), quickRetries, noPacing}, opts...)...)
}

func onBothProtocols(t *testing.T, f func(t *testing.T, h2 bool)) {
	t.Run("HTTP1", func(t *testing.T) { f(t, false) })
	t.Run("HTTP2", func(t *testing.T) { f(t, true) })
}

// On HTTP/2, the server's way to cut a call is a stream reset.
func TestACutOnAUsedConnectionNeverRepeatsAWrite(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, h2 bool) {
		for _, fault := range []gmailmcptest.Fault{gmailmcptest.CutConnection(), gmailmcptest.LostReply(), gmailmcptest.HalfReply()} {
			box := gmailmcptest.NewServer()
			calls := everyTool(t.Context(), overTLS(t, httptest.NewUnstartedServer(box), h2), seed(box))
			for _, tool := range unrepeatedTools {
				box.FailNext("list_labels", fault)
				require.NoError(t, calls["list_labels"]())
				box.FailNext(tool, fault)
				assertInDoubt(t, box, tool, calls[tool]())
			}
		}
	})
}

// A frameServer speaks just enough HTTP/2 to end streams as a front end can.
type frameServer struct {
	// handle ends the nth request of a connection, counted from 1.
	handle func(f *http2.Framer, n int, stream uint32, body []byte) error
}

func (s frameServer) client(t *testing.T, opts ...option.ClientOption) *gmailmcp.Client {
	t.Helper()
	server := httptest.NewUnstartedServer(nil)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
		"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { _ = s.serve(conn) },
	}
	c := overTLS(t, server, true, opts...)
	t.Cleanup(server.CloseClientConnections)
	return c
}

func (s frameServer) serve(conn net.Conn) error {
	if _, err := io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface))); err != nil {
		return err
	}
	f := http2.NewFramer(conn, conn)
	if err := errors.Join(f.WriteSettings(), f.WriteWindowUpdate(0, 1<<30)); err != nil {
		return err
	}
	bodies, requests := map[uint32][]byte{}, 0
	for {
		frame, err := f.ReadFrame()
		if err != nil {
			return err
		}
		data, ok := frame.(*http2.DataFrame)
		if !ok {
			continue
		}
		bodies[data.StreamID] = append(bodies[data.StreamID], data.Data()...)
		if !data.StreamEnded() {
			continue
		}
		requests++
		if err := s.handle(f, requests, data.StreamID, bodies[data.StreamID]); err != nil {
			return err
		}
	}
}

// With GetBody, net/http would send the request again after this reset.
func TestHTTP2NeverReplaysARequest(t *testing.T) {
	var requests atomic.Int32
	c := frameServer{handle: func(f *http2.Framer, _ int, stream uint32, _ []byte) error {
		requests.Add(1)
		return f.WriteRSTStream(stream, http2.ErrCodeProtocol)
	}}.client(t)
	assertKinds(t, errOf(c.SendMessage(t.Context(), hello)), gmailmcp.ErrOutcomeUnknown)
	assert.EqualValues(t, 1, requests.Load())

	assertKinds(t, errOf(c.ListLabels(t.Context())), gmailmcp.ErrUnavailable)
	assert.LessOrEqual(t, int(requests.Load()), c.Usage().Calls, "every request is counted")
}

// sendMany sends mails with the subjects 0 to 2999, eight at a time.
func sendMany(t *testing.T, c *gmailmcp.Client) *ledger {
	t.Helper()
	const senders, mails = 8, 3000
	ledger := newLedger()
	var wg sync.WaitGroup
	for sender := range senders {
		wg.Go(func() {
			for i := sender; i < mails; i += senders {
				subject := fmt.Sprint(i)
				ledger.told(subject, errOf(c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{To: hello.To, Subject: subject})))
			}
		})
	}
	wg.Wait()
	return ledger
}

// patientRetries outlasts any run of bad luck.
var patientRetries = gmailmcp.WithRetry(gmailmcp.RetryPolicy{MaxAttempts: 100, Initial: time.Nanosecond, Max: time.Nanosecond})

func TestSendsThatMeetAGracefulGOAWAYAllGoOutOnce(t *testing.T) {
	var requests atomic.Int32
	box := gmailmcptest.NewServer()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%40 == 0 {
			w.Header().Set("Connection", "close") // Over HTTP/2, this sends a GOAWAY.
		}
		box.ServeHTTP(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	c := overTLS(t, server, true, patientRetries)
	fates := sendMany(t, c).checkSubjects(t, box)
	assert.Equal(t, map[string]int{"succeeded": 3000}, fates)
	t.Log(c.Usage().Calls, "attempts")
}

func TestSendsOnRefusedStreamsAllGoOutOnce(t *testing.T) {
	box := gmailmcptest.NewServer()
	c := frameServer{handle: func(f *http2.Framer, n int, stream uint32, body []byte) error {
		if n%3 == 0 {
			return f.WriteRSTStream(stream, http2.ErrCodeRefusedStream)
		}
		r := httptest.NewRequest(http.MethodPost, "/mcp/v1", bytes.NewReader(body))
		r.Header = http.Header{
			"Authorization":        {"Bearer " + gmailmcptest.Token},
			"Content-Type":         {"application/json"},
			"Accept":               {"application/json, text/event-stream"},
			"Mcp-Protocol-Version": {"2026-07-28"},
			"Mcp-Method":           {"tools/call"},
			"Mcp-Name":             {"send_message"},
		}
		reply := httptest.NewRecorder()
		box.ServeHTTP(reply, r)
		const status200 = 0x88 // in HPACK's static table
		headers := http2.HeadersFrameParam{StreamID: stream, BlockFragment: []byte{status200}, EndHeaders: true}
		return errors.Join(f.WriteHeaders(headers), f.WriteData(stream, true, reply.Body.Bytes()))
	}}.client(t, patientRetries)
	fates := sendMany(t, c).checkSubjects(t, box)
	assert.Equal(t, map[string]int{"succeeded": 3000}, fates)
	assert.Greater(t, c.Usage().Calls, 4000)
}

func TestAnIdleConnectionClosedUnderASendSendsAtMostOnce(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, h2 bool) {
		box := gmailmcptest.NewServer()
		server := httptest.NewUnstartedServer(box)
		c, ledger := overTLS(t, server, h2), newLedger()
		for i := range 30 {
			require.NoError(t, errOf(c.ListLabels(t.Context())))
			server.CloseClientConnections()
			subject := fmt.Sprint(i)
			ledger.told(subject, errOf(c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{To: hello.To, Subject: subject})))
		}
		ledger.checkSubjects(t, box)
	})
}

func TestARefusedConnectionIsRetriedEvenForASend(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	c := newClient(t, option.WithEndpoint(closed.URL), withToken("t"), quickRetries)
	assertKinds(t, errOf(c.SendMessage(t.Context(), hello)), gmailmcp.ErrUnavailable)
	assert.Equal(t, 8, c.Usage().Calls)
}

func TestAnUntrustedCertificateIsNotRetried(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	c := newClient(t, option.WithEndpoint(server.URL), withToken("t"))
	assertKinds(t, errOf(c.SendMessage(t.Context(), hello)), gmailmcp.ErrUnavailable)
	assert.Equal(t, 1, c.Usage().Calls)
}

func TestAReplyThatDripsForEverTimesOut(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, h2 bool) {
		for _, contentType := range []string{"application/json", "text/event-stream"} {
			c := overTLS(t, httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", contentType)
				for drip := time.Tick(time.Millisecond); r.Context().Err() == nil; <-drip {
					fmt.Fprintln(w)
					_ = http.NewResponseController(w).Flush()
				}
			})), h2, gmailmcp.WithRetry(gmailmcp.RetryPolicy{MaxAttempts: 1, AttemptTimeout: 100 * time.Millisecond}))
			_, err := c.ListLabels(t.Context())
			assertKinds(t, err, gmailmcp.ErrUnavailable)
			assert.ErrorContains(t, err, "timed out")
		}
	})
}

func TestAStreamThatStaysOpenDoesNotHoldTheCall(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, h2 bool) {
		s := &script{replies: []canned{payload(`{"id":"m1"}`).asEvent()}}
		c := overTLS(t, httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.ServeHTTP(w, r)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done() // The server closes only if the client has let go.
		})), h2)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		require.NoError(t, errOf(c.SendMessage(ctx, hello)))
		assert.NoError(t, ctx.Err())
	})
}

func TestAThousandClientsShareConnectionsAndNoToken(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		(&script{replies: []canned{payload(`{"labels":[{"name":"` + token + `"}]}`)}}).ServeHTTP(w, r)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for i := range 250 {
				user := fmt.Sprint("user-", worker, "-", i)
				labels, err := newClient(t, option.WithEndpoint(server.URL), withToken(user)).ListLabels(t.Context())
				if assert.NoError(t, err) {
					assert.Equal(t, user, labels[0].Name)
				}
			}
		})
	}
	wg.Wait()
	t.Log("connections:", connections.Load())
	assert.LessOrEqual(t, connections.Load(), int32(16))
}

func TestFaultsUnderLoadLeaveNoConnection(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, h2 bool) {
		var open atomic.Int32
		box, ledger := gmailmcptest.NewServer(), newLedger()
		server := httptest.NewUnstartedServer(box)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			open.Add(map[http.ConnState]int32{http.StateNew: 1, http.StateClosed: -1}[state])
		}
		c := overTLS(t, server, h2, gmailmcp.WithRetry(gmailmcp.RetryPolicy{Initial: time.Millisecond, AttemptTimeout: 200 * time.Millisecond}))
		var wg sync.WaitGroup
		for worker := range 16 {
			wg.Go(func() {
				for i, fault := range simulatedFaults {
					box.FailNext("", gmailmcptest.Fault{}, fault)
					for half := range 2 {
						subject := fmt.Sprint(worker, i, half)
						ledger.told(subject, errOf(c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{To: hello.To, Subject: subject})))
					}
				}
			})
		}
		wg.Wait()
		// Only idle connections are closed here, so one that a call still held would stay.
		require.Eventually(t, func() bool {
			server.Client().CloseIdleConnections()
			return open.Load() == 0
		}, 10*time.Second, 10*time.Millisecond)
		ledger.checkSubjects(t, box)
	})
}

func (l *ledger) checkSubjects(t *testing.T, box *gmailmcptest.Server) (fates map[string]int) {
	t.Helper()
	for _, m := range box.Sent() {
		l.happened[m.Subject]++
	}
	return l.check(t)
}
