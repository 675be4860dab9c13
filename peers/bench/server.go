//go:build unix

package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
)

// The forms of an MCP reply.
const (
	bothCopies = "json"
	asStream   = "stream"
	textOnly   = "text"
)

var forms = []string{bothCopies, asStream, textOnly}

// serve answers with bytes made beforehand, and without a Content-Length, as Google does.
func serve() error {
	results, rest := map[string]func() []byte{}, map[string]func() []byte{}
	for _, w := range workloads {
		rest[w.id()] = sync.OnceValue(func() []byte { return marshal(w.asREST()) })
		for _, form := range forms {
			results[form+w.id()] = sync.OnceValue(func() []byte { return toolResult(w, form) })
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /gmail/v1/users/me/threads/{id}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		send(w, rest[r.PathValue("id")]())
	})
	mux.HandleFunc("POST /{form}", func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			ID     json.RawMessage
			Method string
			Params struct{ Arguments struct{ ThreadID string } }
		}
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		result := []byte(`{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`) // for server/discover
		if req.Method == "tools/call" {
			result = results[r.PathValue("form")+req.Params.Arguments.ThreadID]()
		}
		contentType, before, after := "application/json", "", ""
		if r.PathValue("form") == asStream {
			contentType, before, after = "text/event-stream", "event: message\ndata: ", "\n\n"
		}
		w.Header().Set("Content-Type", contentType)
		send(w, fmt.Appendf(nil, `%s{"id":%s,"jsonrpc":"2.0","result":`, before, req.ID), result, []byte("}"+after))
	})
	s := httptest.NewServer(mux)
	fmt.Println(s.URL)
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

func send(w http.ResponseWriter, parts ...[]byte) {
	var out io.Writer = w
	if *compress {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		out = zipped
	}
	for _, part := range parts {
		_, _ = out.Write(part)
	}
}

func toolResult(w workload, form string) []byte {
	payload := marshal(w.asMCP())
	result := fmt.Appendf(nil, `{"content":[{"text":%s,"type":"text"}],"resultType":"complete"`, marshal(string(payload)))
	if form != textOnly {
		result = append(append(result, `,"structuredContent":`...), payload...)
	}
	return append(result, '}')
}

// marshal escapes < and >, as Google's JSON does.
func marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
