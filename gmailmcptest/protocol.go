package gmailmcptest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	protocolVersion = "2026-07-28"
	maxRequestBytes = 64 << 20
)

type request struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  struct {
		Name      string                   `json:"name"`
		Arguments json.RawMessage          `json:"arguments"`
		State     string                   `json:"requestState"`
		Responses map[string]inputResponse `json:"inputResponses"`
		Meta      struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
			Client  struct {
				Name string `json:"name"`
			} `json:"io.modelcontextprotocol/clientInfo"`
			Capabilities struct {
				Elicitation *struct{} `json:"elicitation"`
			} `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
	} `json:"params"`

	unattended bool // it came to /v1self
}

// A reply is a JSON-RPC response and its HTTP status.
type reply struct {
	status  int
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  *result         `json:"result,omitzero"`
	Error   *rpcError       `json:"error,omitzero"`
}

type result struct {
	Content    []textBlock     `json:"content,omitzero"`
	IsError    bool            `json:"isError,omitzero"`
	ResultType string          `json:"resultType,omitzero"`
	Structured json.RawMessage `json:"structuredContent,omitzero"`
	Meta       json.RawMessage `json:"_meta,omitzero"`
	Questions  json.RawMessage `json:"inputRequests,omitzero"`
	State      string          `json:"requestState,omitzero"`
	Tools      []listedTool    `json:"tools,omitzero"`
}

type textBlock struct {
	Text string `json:"text"`
	Type string `json:"type"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func protocolError(code int, message string) *reply {
	return &reply{status: http.StatusBadRequest, Error: &rpcError{code, message}}
}

// toolError is how the endpoint reports nearly everything: as a result.
func toolError(status int, text string) *reply {
	return &reply{status: status, Result: &result{Content: []textBlock{{text, "text"}}, IsError: true}}
}

// success holds the payload twice, as the endpoint's does.
func success(payload []byte) *reply {
	return &reply{status: http.StatusOK, Result: &result{Content: []textBlock{{string(payload), "text"}}, ResultType: "complete", Structured: payload}}
}

func encode(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // All values are this package's own.
	}
	return data
}

// serve answers a request, and reports whether its connection is to be cut.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) (aborted bool) {
	if !s.wait(r, 0) {
		return true
	}
	req, rep := parse(w, r)
	var fault Fault
	if rep == nil {
		call, planned, latency := s.receive(req)
		if fault = planned; !s.wait(r, latency) {
			return true
		}
		if fault.runs() {
			rep = s.answer(req, r.Header.Get("Authorization"), call)
		}
	}
	return s.deliver(w, r, req.ID, rep, fault)
}

// wait reports whether the request is still wanted after d.
func (s *Server) wait(r *http.Request, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-r.Context().Done():
			return false
		case <-s.closed:
		}
	}
	select {
	case <-s.closed:
		return false
	default:
		return true
	}
}

// parse reads a request. It returns a reply if the request goes no further.
func parse(w http.ResponseWriter, r *http.Request) (*request, *reply) {
	req := &request{unattended: strings.HasSuffix(r.URL.Path, "/v1self")}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err == nil {
		err = json.Unmarshal(body, req)
	}
	accept, version := r.Header.Get("Accept"), r.Header.Get("Mcp-Protocol-Version")
	switch {
	case r.Method != http.MethodPost:
		return req, toolError(http.StatusMethodNotAllowed, "Only POST is served.")
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return req, toolError(http.StatusUnsupportedMediaType, "Content-Type must be application/json.")
	case !strings.Contains(accept, "application/json") || !strings.Contains(accept, "text/event-stream"):
		return req, toolError(http.StatusNotAcceptable, "Accept must hold application/json and text/event-stream.")
	case err != nil:
		return req, protocolError(-32700, "Parse error: "+err.Error())
	case req.JSONRPC != "2.0" || req.ID == nil:
		return req, protocolError(-32600, "Not a JSON-RPC 2.0 request")
	case r.Header.Get("Mcp-Method") != req.Method, r.Header.Get("Mcp-Name") != req.Params.Name, version != req.Params.Meta.Version:
		return req, protocolError(-32020, "Header mismatch")
	case version != protocolVersion:
		return req, protocolError(-32022, "Unsupported protocol version")
	case req.Method == "tools/list":
		return req, &reply{status: http.StatusOK, Result: &result{ResultType: "complete", Tools: listTools(req.unattended)}}
	case req.Method != "tools/call":
		return req, protocolError(-32601, "Method not found")
	}
	if req.Params.Arguments == nil {
		req.Params.Arguments = json.RawMessage("{}")
	}
	return req, nil
}

// receive records a call and takes the fault that was planned for it.
func (s *Server) receive(req *request) (call int, fault Fault, latency time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, Call{Tool: req.Params.Name, Arguments: req.Params.Arguments})
	return len(s.calls) - 1, s.takeFault(req.Params.Name), s.latency
}

// answer takes a call through the endpoint's checks to its tool.
func (s *Server) answer(req *request, authorization string, call int) *reply {
	if authorization != "Bearer "+Token {
		return toolError(http.StatusUnauthorized, "Request had invalid authentication credentials.")
	}
	t := catalog()[req.Params.Name]
	if t == nil || !t.servedAt(req.unattended) {
		return protocolError(-32602, fmt.Sprintf("Unknown tool %q", req.Params.Name))
	}
	args, invalid := t.parse(req.Params.Arguments)

	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal := cmp.Or(s.quota.charge(t), invalid); refusal != nil {
		return refusal
	}
	if question := s.approvals.check(req, args); question != nil {
		return question
	}
	payload, err := handlers[t.Name](s.box, args)
	if err != nil {
		return toolError(http.StatusOK, err.Error())
	}
	s.calls[call].Ran = true
	return success(encode(payload))
}

func (rep *reply) write(w http.ResponseWriter, id json.RawMessage, half bool) {
	out := *rep
	out.JSONRPC, out.ID = "2.0", id
	body := encode(out)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(rep.status)
	if half {
		body = body[:len(body)/2]
	}
	_, _ = w.Write(body)
	if half {
		_ = http.NewResponseController(w).Flush()
	}
}
