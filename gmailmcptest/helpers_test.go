package gmailmcptest_test

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

const (
	me  = gmailmcptest.Account
	ann = "ann@example.com"
	bo  = "bo@example.com"

	inbox   = gmailmcp.LabelInbox
	unread  = gmailmcp.LabelUnread
	starred = gmailmcp.LabelStarred
	trash   = gmailmcp.LabelTrash
	spam    = gmailmcp.LabelSpam
)

var (
	pdf    = gmailmcp.Attachment{Filename: "report.pdf", MIMEType: "application/pdf", Content: []byte("%PDF")}
	march9 = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
)

func fullMessage() gmailmcp.Message {
	return gmailmcp.Message{
		ID: "m", Sender: ann, ToRecipients: list(me), CcRecipients: list(bo), Date: march9,
		AddressDisplayNames: []gmailmcp.AddressDisplayName{{EmailAddress: ann, DisplayName: "Ann Lee"}},
		Subject:             "Q3 report", PlaintextBody: "It's PO-7731, 请审阅", HTMLBody: "<p>It's done</p>",
	}
}

// open returns a server and a client that neither paces nor retries, and allows what it is asked.
func open(t testing.TB, opts ...option.ClientOption) (*gmailmcptest.Server, *gmailmcp.Client) {
	t.Helper()
	box := gmailmcptest.NewServer()
	t.Cleanup(box.Close)
	return box, connect(t, box, opts...)
}

func connect(t testing.TB, box *gmailmcptest.Server, opts ...option.ClientOption) *gmailmcp.Client {
	t.Helper()
	defaults := []option.ClientOption{
		gmailmcp.WithLimiter(nil),
		gmailmcp.WithRetry(gmailmcp.RetryPolicy{MaxAttempts: 1}),
		new(person).answering(gmailmcp.AllowOnce),
	}
	c, err := gmailmcp.NewClient(t.Context(), slices.Concat(box.ClientOptions(), defaults, opts)...)
	require.NoError(t, err)
	return c
}

// A person keeps the questions that were put to them.
type person struct{ asked []*gmailmcp.Approval }

func (p *person) answering(choice gmailmcp.Choice) option.ClientOption {
	return gmailmcp.WithApprover(func(_ context.Context, a *gmailmcp.Approval) (gmailmcp.Choice, error) {
		p.asked = append(p.asked, a)
		return choice, nil
	})
}

// post sends a call as written, past the client's own checks, after replacing
// each pair of edits in its headers and body.
func post(box *gmailmcptest.Server, tool, arguments string, edits ...string) (status int, body string) {
	edit := strings.NewReplacer(edits...).Replace
	call := `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `,"_meta":{` +
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}}`
	r := httptest.NewRequest(edit("POST"), "/mcp/v1", strings.NewReader(edit(call)))
	for _, header := range []string{
		"Authorization: Bearer " + gmailmcptest.Token,
		"Content-Type: application/json",
		"Accept: application/json, text/event-stream",
		"MCP-Protocol-Version: 2026-07-28",
		"Mcp-Method: tools/call",
		"Mcp-Name: " + tool,
	} {
		name, value, _ := strings.Cut(edit(header), ": ")
		r.Header.Set(name, value)
	}
	w := httptest.NewRecorder()
	box.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

// callTool posts a call that must succeed, and decodes its result.
func callTool[T any](t *testing.T, box *gmailmcptest.Server, tool, arguments string) T {
	t.Helper()
	_, body := post(box, tool, arguments)
	var response struct {
		Result struct{ StructuredContent *T }
	}
	require.NoError(t, json.Unmarshal([]byte(body), &response))
	require.NotNil(t, response.Result.StructuredContent, body)
	return *response.Result.StructuredContent
}

// search returns the ids of the threads on the first page of a search.
func search(t *testing.T, box *gmailmcptest.Server, query string) []string {
	t.Helper()
	page := callTool[struct{ Threads []struct{ ID string } }](t, box, "search_threads", `{"query":`+quote(query)+`}`)
	var ids []string
	for _, thread := range page.Threads {
		ids = append(ids, thread.ID)
	}
	return ids
}

func quote(s string) string { return string(must(json.Marshal(s))) }

func addEML(t *testing.T, box *gmailmcptest.Server, source string) *gmailmcp.Message {
	t.Helper()
	m, err := box.AddEML(strings.NewReader(source))
	require.NoError(t, err)
	return m
}

// allThreads reads the whole mailbox, newest thread first.
func allThreads(t *testing.T, c *gmailmcp.Client) []*gmailmcp.Thread {
	t.Helper()
	var threads []*gmailmcp.Thread
	for thread, err := range c.FetchThreads(t.Context(), &gmailmcp.FetchThreadsRequest{IncludeTrash: true}) {
		require.NoError(t, err)
		threads = append(threads, thread)
	}
	return threads
}

// must is for calls whose failure would make the rest of a test meaningless.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func list(items ...string) []string { return items }
