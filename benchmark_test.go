package gmailmcp_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// The comparison with other clients is in the peers module. These show how our
// own costs grow.

func BenchmarkNewClient(b *testing.B) {
	for b.Loop() {
		newClient(b, withToken("t"))
	}
}

func BenchmarkSend(b *testing.B) {
	for _, size := range []int{2_500_000, 25_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			req := &gmailmcp.SendMessageRequest{To: hello.To, Attachments: []gmailmcp.Attachment{{Content: make([]byte, size)}}}
			for b.Loop() {
				c := replying(b, func() io.Reader { return strings.NewReader(`{"id":1,"result":{"structuredContent":{}}}`) })
				require.NoError(b, errOf(c.SendMessage(b.Context(), req)))
			}
		})
	}
}

// previewPages returns the results of a search that finds n threads, 50 to a page.
func previewPages(n int) []string {
	const pageSize = 50
	const preview = `{"id":"%d","messageCount":1,"messages":[{"id":"m","date":"2026-01-01T00:00:00Z","sender":"ann@example.com","subject":"Plans"}]}`
	var pages []string
	for start := 0; start < n; start += pageSize {
		var threads []string
		for i := range pageSize {
			threads = append(threads, fmt.Sprintf(preview, start+i))
		}
		next := ""
		if start+pageSize < n {
			next = fmt.Sprint(start + pageSize)
		}
		pages = append(pages, fmt.Sprintf(`{"nextPageToken":%q,"threads":[%s]}`, next, strings.Join(threads, ",")))
	}
	return pages
}

// BenchmarkThreads times the iterator alone, on pages that cost the server next to nothing.
func BenchmarkThreads(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			pages := previewPages(n)
			var replies []string
			for i, page := range append(pages, pages[0]) { // The loop ends with another look at the top.
				replies = append(replies, strings.Replace(payload(page).body, "$ID", fmt.Sprint(i+1), 1))
			}
			for b.Loop() {
				served := 0
				c := newClient(b, noPacing, inMemory(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
					_, _ = io.WriteString(w, replies[served])
					served++
				})))
				threads, err := collect(c.Threads(b.Context(), nil))
				require.NoError(b, err)
				require.Len(b, threads, n)
			}
		})
	}
}

func BenchmarkMailbox(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		fill := func() *gmailmcptest.Server {
			box := gmailmcptest.NewServer()
			for i := range n {
				box.AddMessage(gmailmcp.Message{Sender: "ann@example.com", Subject: fmt.Sprint("Order ", i), PlaintextBody: strings.Repeat("Some words of mail. ", 25)})
			}
			return box
		}
		box := fill()
		c := clientOf(b, box, noPacing)
		for _, job := range []struct {
			name string
			run  func() error
		}{
			{"fill", func() error { fill(); return nil }},
			{"search", func() error {
				return errOf(c.SearchThreads(b.Context(), &gmailmcp.SearchThreadsRequest{Query: "subject:7 mail"}))
			}},
			{"add, then list", func() error { addThread(box, 1); return errOf(c.SearchThreads(b.Context(), nil)) }},
			{"labels", func() error { return errOf(c.ListLabels(b.Context())) }},
			{"Threads", func() error { return errOf(collect(c.Threads(b.Context(), nil))) }},
			{"FetchThreads", func() error { return errOf(collect(c.FetchThreads(b.Context(), nil))) }},
		} {
			b.Run(fmt.Sprint(job.name, "/", n), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, job.run())
				}
			})
		}
	}
}
