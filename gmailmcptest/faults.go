package gmailmcptest

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
)

// A Fault is a way for one call to go wrong; see [Server.FailNext]. The zero
// Fault lets its call through.
type Fault struct {
	kind     faultKind
	response *response
	status   int
	afterRun bool
}

type faultKind int

const (
	noFault faultKind = iota
	cut
	halfReply
	stall
	errorPage
	errorReply
)

// CutConnection drops the connection before the tool runs.
func CutConnection() Fault { return Fault{kind: cut} }

// LostReply runs the tool and then drops the connection.
func LostReply() Fault { return CutConnection().AfterRunning() }

// HalfReply runs the tool and drops the connection in the middle of the reply.
func HalfReply() Fault { return Fault{kind: halfReply}.AfterRunning() }

// Stall gives no answer until the caller gives up or the Server is closed.
func Stall() Fault { return Fault{kind: stall} }

// ErrorPage answers with an HTML page, as Google's front end does with 502 or 503.
func ErrorPage(status int) Fault { return Fault{kind: errorPage, status: status} }

// ToolError answers with the endpoint's form of error. A tool that fails has status 200.
func ToolError(status int, text string) Fault {
	return Fault{kind: errorReply, response: toolError(status, text)}
}

// RateLimited answers that the per-minute quota is spent.
func RateLimited() Fault { return Fault{kind: errorReply, response: overMinute} }

// DailyQuota answers that the day's requests are spent.
func DailyQuota() Fault { return Fault{kind: errorReply, response: overDay} }

// AfterRunning returns f, happening only after the tool has had its effect.
func (f Fault) AfterRunning() Fault {
	f.afterRun = true
	return f
}

func (f Fault) letsToolRun() bool { return f.kind == noFault || f.afterRun }

type plannedFault struct {
	tool string
	Fault
}

// FailNext has the next calls of a tool meet these faults, one each. An empty
// name means any tool. A retry is a call too.
func (s *Server) FailNext(tool string, faults ...Fault) {
	if tool != "" {
		mustBeTools(tool)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range faults {
		s.faults = append(s.faults, plannedFault{tool: tool, Fault: f})
	}
}

func (s *Server) takeFault(tool string) Fault {
	i := slices.IndexFunc(s.faults, func(p plannedFault) bool { return p.tool == "" || p.tool == tool })
	if i < 0 {
		return Fault{}
	}
	fault := s.faults[i].Fault
	s.faults = slices.Delete(s.faults, i, i+1)
	return fault
}

// respond sends the response, or what the fault puts in its place.
func (s *Server) respond(ctx context.Context, w http.ResponseWriter, id json.RawMessage, resp *response, f Fault) (aborted bool) {
	switch f.kind {
	case cut:
		return true
	case stall:
		s.wait(ctx, math.MaxInt64)
		return true
	case halfReply:
		body := resp.start(w, id)
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		return true
	case errorPage:
		w.Header().Set("Content-Type", "text/html; charset=UTF-8")
		w.WriteHeader(f.status)
		fmt.Fprintf(w, "<!DOCTYPE html>\n<title>Error %d (%s)</title>\n<p>The request failed.\n", f.status, http.StatusText(f.status))
	case errorReply:
		_, _ = w.Write(f.response.start(w, id))
	case noFault:
		_, _ = w.Write(resp.start(w, id))
	}
	return false
}
