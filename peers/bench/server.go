//go:build unix

package main

import (
	"bytes"
	"compress/gzip"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
)

// The forms of an MCP reply, and the encodings of any reply. An endpoint's path
// is /form/encoding.
const (
	bothCopies = "json"
	asStream   = "stream"
	textOnly   = "text"

	plain      = "plain"
	compressed = "gzip"
)

// An address is what the server tells the process that started it.
type address struct {
	URL         string
	Certificate []byte
}

// startServer runs this program again as the server, and makes its certificate
// the only root, so that every client can keep its default transport.
func startServer() (url string, stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	server := exec.Command(self, append([]string{"-serve"}, os.Args[1:]...)...)
	server.Stderr = os.Stderr
	in, err := server.StdinPipe()
	if err != nil {
		return "", nil, err
	}
	out, err := server.StdoutPipe()
	if err != nil {
		return "", nil, err
	}
	if err := server.Start(); err != nil {
		return "", nil, err
	}
	var at address
	if err := json.NewDecoder(out).Decode(&at); err != nil {
		return "", nil, err
	}
	certificate, err := x509.ParseCertificate(at.Certificate)
	if err != nil {
		return "", nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	x509.SetFallbackRoots(roots)
	return at.URL, func() { in.Close() }, nil
}

// serve answers over TLS and HTTP/2 until its standard input closes.
func serve(workloads []workload) error {
	all := replies{}
	for _, w := range workloads {
		for _, t := range w.threads {
			all[t.ID] = newReply(t)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{form}/{encoding}/gmail/v1/users/me/threads/{id}", all.serveREST)
	mux.HandleFunc("POST /{form}/{encoding}", all.serveMCP)
	s := httptest.NewUnstartedServer(mux)
	s.EnableHTTP2 = true
	s.StartTLS()
	if err := json.NewEncoder(os.Stdout).Encode(address{URL: s.URL, Certificate: s.Certificate().Raw}); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

// A reply is one thread, encoded beforehand.
type reply struct{ rest, structured, text []byte }

func newReply(t *thread) reply {
	structured := marshal(t)
	return reply{rest: marshal(t.asREST()), structured: structured, text: marshal(string(structured))}
}

// replies are keyed by thread id.
type replies map[string]reply

func (all replies) serveREST(w http.ResponseWriter, r *http.Request) {
	send(w, r, "application/json", all[r.PathValue("id")].rest)
}

func (all replies) serveMCP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		ID     json.RawMessage
		Method string
		Params struct{ Arguments struct{ ThreadID string } }
	}
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	form, thread := r.PathValue("form"), all[req.Params.Arguments.ThreadID]
	body := fmt.Appendf(nil, `{"id":%s,"jsonrpc":"2.0","result":`, req.ID)
	switch {
	case req.Method != "tools/call": // Generic clients begin with server/discover.
		body = append(body, `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}}`...)
	case form == textOnly:
		body = fmt.Appendf(body, `{"content":[{"text":%s,"type":"text"}],"resultType":"complete"}}`, thread.text)
	default:
		body = fmt.Appendf(body, `{"content":[{"text":%s,"type":"text"}],"resultType":"complete","structuredContent":%s}}`, thread.text, thread.structured)
	}
	if form == asStream {
		send(w, r, "text/event-stream", fmt.Appendf(nil, "event: message\ndata: %s\n\n", body))
		return
	}
	send(w, r, "application/json", body)
}

var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// send writes the body in one piece, so that no client is woken more often
// because the server was slow to compress.
func send(w http.ResponseWriter, r *http.Request, contentType string, body []byte) {
	if r.ProtoMajor != 2 {
		http.Error(w, "every client must use HTTP/2", http.StatusHTTPVersionNotSupported)
		return
	}
	if r.PathValue("encoding") == compressed {
		var packed bytes.Buffer
		zw := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(zw)
		zw.Reset(&packed)
		_, _ = zw.Write(body) // A bytes.Buffer does not fail.
		zw.Close()
		body = packed.Bytes()
		w.Header().Set("Content-Encoding", "gzip")
	}
	w.Header().Set("Content-Type", contentType)
	w.Header()["Content-Length"] = nil // Google sends none.
	_, _ = w.Write(body)
}

// marshal escapes < and >, as Google's JSON does.
func marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
