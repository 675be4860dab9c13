package gmailmcp_test

import (
	"compress/gzip"
	"io"
	"maps"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
)

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAReplyOverTheLimitIsRefusedInBoundedMemory(t *testing.T) {
	for name, header := range map[string]http.Header{
		"declared": {"Content-Length": {"1000000000"}}, "chunked": {}, "compressed": {"Content-Encoding": {"gzip"}}, "stream": {"Content-Type": {"text/event-stream"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := loopback(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				maps.Copy(w.Header(), header)
				var out io.Writer = w
				if name == "compressed" {
					out = gzip.NewWriter(w)
				}
				spaces := []byte(strings.Repeat(" ", 1<<16))
				for range 1 << 14 { // a gigabyte, if anyone listens
					if _, err := out.Write(spaces); err != nil {
						return
					}
				}
			}), gmailmcp.WithMaxReplyBytes(1<<20))
			assert.Less(t, allocated(func() { assertKinds(t, errOf(c.ListLabels(t.Context())), gmailmcp.ErrTooLarge) }), uint64(8<<20))
			assert.Equal(t, 1, c.Usage().Calls)
			assertKinds(t, errOf(c.SendMessage(t.Context(), hello)), gmailmcp.ErrTooLarge, gmailmcp.ErrOutcomeUnknown)
		})
	}
}

// replying returns a client whose every call reads the body made by reply, at no cost to the server.
func replying(t testing.TB, reply func() io.Reader) *gmailmcp.Client {
	t.Helper()
	return newClient(t, noPacing, option.WithHTTPClient(&http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		_, err := io.Copy(io.Discard, r.Body)
		return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: io.NopCloser(reply())}, err
	})}))
}

func TestALargeSendAllocatesUnderTwiceItsEncodedSize(t *testing.T) {
	for _, files := range []int{1, 10} {
		c := replying(t, func() io.Reader { return strings.NewReader(`{"id":1,"result":{"structuredContent":{}}}`) })
		req := &gmailmcp.SendMessageRequest{To: hello.To, HTMLBody: strings.Repeat("<p class=\"x\">\n", 10_000)}
		for range files {
			req.Attachments = append(req.Attachments, gmailmcp.Attachment{Content: make([]byte, gmailmcp.MaxAttachmentBytes/files)})
		}
		ratio := float64(allocated(func() { require.NoError(t, errOf(c.SendMessage(t.Context(), req))) })) / (gmailmcp.MaxAttachmentBytes * 4 / 3)
		t.Logf("%d files: %.2f times the encoded size", files, ratio)
		assert.Less(t, ratio, 2.0)
	}
}

func TestOneHugeReplyDoesNotPinItsMemory(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	get := func(bodyBytes int) {
		c := replying(t, func() io.Reader {
			return strings.NewReader(`{"id":1,"result":{"structuredContent":{"plaintextBody":"\n` + strings.Repeat("x", bodyBytes) + `"}}}`)
		})
		require.NoError(t, errOf(c.GetMessage(t.Context(), &gmailmcp.GetMessageRequest{MessageID: "m"})))
	}
	live()
	before := live()
	get(12 << 20)
	for range 4 { // Small replies keep the pools in use between collections.
		get(5000)
		live()
	}
	assert.Less(t, live()-before, int64(2<<20))
}

func TestTenTimesTheMailTakesTenTimesTheMemory(t *testing.T) {
	cost := func(messages int) float64 {
		message := `{"id":"m","plaintextBody":"` + strings.Repeat(`line\n`, 200) + `"},`
		reply := strings.Replace(payload(`{"messages":[`+strings.Repeat(message, messages)+`{}]}`).body, "$ID", "1", 1)
		c := replying(t, func() io.Reader { return strings.NewReader(reply) })
		runtime.GC()
		runtime.GC() // which empties the pools
		return float64(allocated(func() { require.NoError(t, errOf(c.GetThread(t.Context(), &gmailmcp.GetThreadRequest{ThreadID: "t"}))) }))
	}
	assert.Less(t, cost(10_000)/cost(1000), 15.0)
}

func TestAReplyOfEmptyMessagesIsRefusedInProportionateMemory(t *testing.T) {
	for _, size := range []int{10_000_000, 60_000_000} {
		reply := `{"id":1,"result":{"structuredContent":{"messages":[` + strings.Repeat("{},", size/3) + `{}]}}}`
		c := replying(t, func() io.Reader { return strings.NewReader(reply) })
		var err error
		bytes := allocated(func() { _, err = c.GetThread(t.Context(), &gmailmcp.GetThreadRequest{ThreadID: "t"}) })
		assertKinds(t, err, gmailmcp.ErrTooLarge)
		assert.ErrorContains(t, err, "100000 JSON objects")
		t.Logf("%d MB allocated for a reply of %d MB", bytes/1e6, size/1e6)
		assert.Less(t, bytes, uint64(4*size))
	}
}
