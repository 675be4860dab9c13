package gmailmcptest_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestNothingIsAnEmptyObjectTwice(t *testing.T) {
	status, body := post(gmailmcptest.NewServer(), "search_threads", `{}`, `"arguments":{},`, ``)
	assert.Equal(t, http.StatusOK, status)
	assert.JSONEq(t, `{"jsonrpc":"2.0","id":7,"result":{"content":[{"type":"text","text":"{}"}],"resultType":"complete","structuredContent":{}}}`, body)
}

func TestTokenAndHeadersAreChecked(t *testing.T) {
	for _, tc := range []struct {
		replace, with string
		status        int
		says          string
	}{
		{replace: gmailmcptest.Token, with: "other", status: 401, says: `"isError":true`},
		{replace: "POST", with: "GET", status: 405, says: "POST"},
		{replace: "Type: application/json", with: "Type: text/plain", status: 415, says: "Content-Type"},
		{replace: ", text/event-stream", with: "", status: 406, says: "Accept"},
		{replace: "Mcp-Name", with: "X", status: 400, says: "-32020"},
		{replace: "Mcp-Method", with: "X", status: 400, says: "-32020"},
		{replace: "Version: 2026", with: "Version: 2025", status: 400, says: "-32020"},
		{replace: "2026", with: "2025", status: 400, says: "-32022"},
		{replace: "tools/call", with: "initialize", status: 400, says: "-32601"},
		{replace: `"2.0"`, with: `"1.0"`, status: 400, says: "-32600"},
		{replace: `"id":7`, with: `"id":`, status: 400, says: "-32700"},
		{replace: "list_labels", with: "delete_label", status: 400, says: "-32602"},
	} {
		status, body := post(gmailmcptest.NewServer(), "list_labels", `{}`, tc.replace, tc.with)
		assert.Equal(t, tc.status, status, tc.replace)
		assert.Contains(t, body, tc.says)
	}
}

// An exchange is one request that a standard client sends, and a part of the answer that it needs.
type exchange struct {
	method  string // POST if empty
	headers map[string]string
	body    string
	status  int
	holds   []string
}

func replay(t *testing.T, box *gmailmcptest.Server, exchanges []exchange) {
	t.Helper()
	for _, e := range exchanges {
		r := httptest.NewRequest(http.MethodPost, "/mcp/v1", strings.NewReader(e.body))
		if e.method != "" {
			r.Method = e.method
		}
		r.Header.Set("Accept", "application/json, text/event-stream")
		r.Header.Set("Authorization", "Bearer "+gmailmcptest.Token)
		r.Header.Set("Content-Type", "application/json")
		for name, value := range e.headers {
			r.Header.Set(name, value)
		}
		w := httptest.NewRecorder()
		box.ServeHTTP(w, r)

		require.Equal(t, e.status, w.Code, e.body)
		for _, want := range e.holds {
			assert.Contains(t, w.Body.String(), want, e.body)
		}
	}
}

// The requests are those of @modelcontextprotocol/sdk 1.32.3, and of
// @modelcontextprotocol/client 2.6.0 with its defaults.
func TestTheTypeScriptSDKConnectsListsAndCalls(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{ID: "m", Subject: "Invoice"})
	agreed := map[string]string{"mcp-protocol-version": "2025-11-25"}

	replay(t, box, []exchange{{
		body:   `{"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"ts","version":"1"}},"jsonrpc":"2.0","id":0}`,
		status: http.StatusOK,
		holds:  list(`"id":0`, `"protocolVersion":"2025-11-25"`, `"capabilities":{"tools":{}}`, `"serverInfo":{"name":"gmailmcptest"`),
	}, {
		headers: agreed,
		body:    `{"method":"notifications/initialized","jsonrpc":"2.0"}`,
		status:  http.StatusAccepted,
	}, {
		method:  http.MethodGet,
		headers: agreed,
		status:  http.StatusMethodNotAllowed,
	}, {
		headers: agreed,
		body:    `{"method":"tools/list","jsonrpc":"2.0","id":1}`,
		status:  http.StatusOK,
		holds:   list(`"name":"search_threads"`),
	}, {
		headers: agreed,
		body:    `{"method":"tools/call","params":{"name":"search_threads","arguments":{"query":"invoice"}},"jsonrpc":"2.0","id":2}`,
		status:  http.StatusOK,
		holds:   list(`"structuredContent":{"threads":[{"id":"m"`),
	}, {
		headers: agreed,
		body:    `{"method":"tools/call","params":{"name":"trash_thread","arguments":{"threadId":"m"}},"jsonrpc":"2.0","id":3}`,
		status:  http.StatusOK,
		holds:   list(`"isError":true`, "requires user confirmation"),
	}})
}

// The requests are those of @modelcontextprotocol/client 2.6.0 with versionNegotiation set to auto.
func TestTheTypeScriptSDKCanUseTheCurrentProtocol(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":{"name":"ts","version":"1"},` +
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}}`

	replay(t, gmailmcptest.NewServer(), []exchange{{
		headers: map[string]string{"mcp-method": "server/discover", "mcp-protocol-version": "2026-07-28"},
		body:    `{"jsonrpc":"2.0","id":"server-discover-probe-1","method":"server/discover","params":{` + meta + `}}`,
		status:  http.StatusOK,
		holds:   list(`"id":"server-discover-probe-1"`, `"supportedVersions":["2026-07-28"`, `"capabilities":{"tools":{}}`),
	}, {
		headers: map[string]string{"mcp-method": "tools/list", "mcp-protocol-version": "2026-07-28"},
		body:    `{"method":"tools/list","jsonrpc":"2.0","id":0,"params":{` + meta + `}}`,
		status:  http.StatusOK,
		holds:   list(`"resultType":"complete"`, `"ttlMs":0`, `"cacheScope":"public"`),
	}, {
		headers: map[string]string{"mcp-method": "tools/call", "mcp-name": "trash_thread", "mcp-protocol-version": "2026-07-28"},
		body:    `{"method":"tools/call","params":{"name":"trash_thread","arguments":{"threadId":"m"},` + meta + `},"jsonrpc":"2.0","id":1}`,
		status:  http.StatusOK,
		holds:   list(`"resultType":"input_required"`),
	}})
}

func TestAClientWithAnUnknownVersionIsOfferedOneThatIsServed(t *testing.T) {
	replay(t, gmailmcptest.NewServer(), []exchange{{
		body:   `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-01-01"}}`,
		status: http.StatusOK,
		holds:  list(`"protocolVersion":"2025-11-25"`),
	}, {
		body:   `{"jsonrpc":"2.0","id":2,"method":"ping"}`,
		status: http.StatusOK,
		holds:  list(`"result":{}`),
	}})
}
