package gmailmcptest

import (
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
	reply    *reply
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
	return Fault{kind: errorReply, reply: toolError(status, text)}
}

// RateLimited answers that the per-minute quota is spent.
func RateLimited() Fault { return Fault{kind: errorReply, reply: overMinute} }

// DailyQuota answers that the day's requests are spent.
func DailyQuota() Fault { return Fault{kind: errorReply, reply: overDay} }

// AfterRunning returns f, striking only after the tool has had its effect.
func (f Fault) AfterRunning() Fault {
	f.afterRun = true
	return f
}

func (f Fault) runs() bool { return f.kind == noFault || f.afterRun }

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
		s.faults = append(s.faults, plannedFault{tool, f})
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

// deliver sends the reply, or what the fault puts in its place.
func (s *Server) deliver(w http.ResponseWriter, r *http.Request, id json.RawMessage, rep *reply, f Fault) (aborted bool) {
	switch f.kind {
	case noFault, halfReply:
		rep.write(w, id, f.kind == halfReply)
		return f.kind == halfReply
	case errorReply:
		f.reply.write(w, id, false)
		return false
	case errorPage:
		w.Header().Set("Content-Type", "text/html; charset=UTF-8")
		w.WriteHeader(f.status)
		fmt.Fprintf(w, "<!DOCTYPE html>\n<title>Error %d (%s)</title>\n<p>The request failed.\n", f.status, http.StatusText(f.status))
		return false
	case stall:
		s.wait(r, math.MaxInt64)
	case cut:
	}
	return true
}
