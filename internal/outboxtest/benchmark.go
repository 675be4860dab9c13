package outboxtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/storetest"
	"gmailmcp.example/gmailmcp/outbox"
	"gmailmcp.example/gmailmcp/store"
)

// Benchmark times a new mail and a repeat, as an outbox on the empty store s
// grows through [storetest.Sizes]. The endpoint answers at once.
func Benchmark(b *testing.B, s store.Store) {
	client, err := gmailmcp.NewClient(b.Context(), gmailmcp.WithLimiter(nil),
		option.WithEndpoint("https://gmailmcptest.invalid/mcp/v1"), option.WithHTTPClient(&http.Client{Transport: instantEndpoint{}}))
	require.NoError(b, err)
	out := outbox.New(client, s)
	send := func(b *testing.B, n int) bool {
		key, req := mail(n, "")
		_, err := out.Send(b.Context(), key, req)
		return assert.NoError(b, err)
	}

	keys := 0
	for _, size := range storetest.Sizes {
		var wg sync.WaitGroup
		for first := range senders {
			wg.Go(func() {
				for n := keys + first; n < size && send(b, n); {
					n += senders
				}
			})
		}
		wg.Wait()
		keys = max(keys, size)

		b.Run(fmt.Sprintf("keys=%d/repeat", size), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				send(b, i%size)
			}
		})
		b.Run(fmt.Sprintf("keys=%d/new", size), func(b *testing.B) {
			for ; b.Loop(); keys++ {
				send(b, keys)
			}
		})
	}
}

// instantEndpoint answers every call with the same ids. It keeps no mailbox,
// whose growth would be measured too.
type instantEndpoint struct{}

func (instantEndpoint) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	var call struct{ ID json.RawMessage }
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
		return nil, err
	}
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"structuredContent":{"id":"18f123456789abcd","threadId":"18f123456789abcd"}}}`, call.ID)
	return w.Result(), nil
}
