package transport

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func packed(text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.Bytes()
}

func sendsAsGzip(t *testing.T, body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "gzip", r.Header.Get("Accept-Encoding"))
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(body)
	}
}

func TestMiddlewareSeesRepliesUnpacked(t *testing.T) {
	checks := func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			resp, err := next.RoundTrip(r)
			if assert.NoError(t, err) {
				assert.Empty(t, resp.Header.Get("Content-Encoding"))
				assert.EqualValues(t, -1, resp.ContentLength)
			}
			return resp, err
		})
	}
	endpoint, ways := serve(t, sendsAsGzip(t, packed("mail"))), waysToGive(goodToken)
	ways["opaque client"] = opaqueClient(goodToken)
	for name, credentials := range ways {
		assert.Equal(t, "mail", mustCall(t, connect(t, withMiddleware(checks), endpoint, credentials)), name)
	}
}

func TestReusedReadersNeverMixReplies(t *testing.T) {
	var users sync.WaitGroup
	for _, user := range []string{"ann ", "bo ", "cy ", "di "} {
		mail := strings.Repeat(user, 50_000)
		conn := connect(t, config, withToken, serve(t, sendsAsGzip(t, packed(mail))))
		users.Go(func() {
			for range 20 {
				got, err := call(t.Context(), conn)
				assert.NoError(t, err)
				assert.Zero(t, strings.Compare(mail, got))
			}
		})
	}
	users.Wait()
}

func TestBrokenGzipIsAnErrorAndSpoilsNoLaterReply(t *testing.T) {
	whole := packed("some mail")
	wrongSum := bytes.Clone(whole)
	wrongSum[len(whole)-5]++
	good := connect(t, config, withToken, serve(t, sendsAsGzip(t, whole)))
	for _, broken := range [][]byte{[]byte("this is not gzip"), whole[:len(whole)/2], wrongSum} {
		_, err := call(t.Context(), connect(t, config, withToken, serve(t, sendsAsGzip(t, broken))))
		assert.Error(t, err)
		assert.Equal(t, "some mail", mustCall(t, good))
	}
}

func TestAnOpenGzipStreamIsReadAsItComesAndCloseEndsARead(t *testing.T) {
	const event = "data: 1\n\n"
	conn := connect(t, config, withToken, serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Encoding", "gzip")
		zw := gzip.NewWriter(w)
		_, _ = io.WriteString(zw, event)
		zw.Flush()
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	resp, err := post(t.Context(), conn)
	require.NoError(t, err)
	defer resp.Body.Close()
	got := make([]byte, len(event))
	_, err = io.ReadFull(resp.Body, got)
	require.NoError(t, err)
	assert.Equal(t, event, string(got))

	go resp.Body.Close()
	_, err = resp.Body.Read(got)
	assert.Error(t, err)
}
