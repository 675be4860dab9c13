package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"

	"gmailmcp.example/gmailmcp"
)

// A user sends mail, and keeps Gmail's questions until they are answered.
type user struct {
	client  *gmailmcp.Client
	pending sync.Map // each *gmailmcp.Approval by its ID; in your database, keep it as JSON
}

// A question is the part of an approval that the user sees.
type question struct {
	ID       string                    `json:"id"`
	Question string                    `json:"question"`
	Detail   string                    `json:"detail"`
	Options  []gmailmcp.ApprovalOption `json:"options"`
}

func (u *user) send(w http.ResponseWriter, r *http.Request) {
	mail := &gmailmcp.SendMessageRequest{To: []string{r.FormValue("to")}, Subject: r.FormValue("subject"), Body: r.FormValue("body")}
	_, err := u.client.SendMessage(r.Context(), mail)
	u.report(w, err)
}

func (u *user) answer(w http.ResponseWriter, r *http.Request) {
	// Taking it out in one step is the claim: of two requests, one finds nothing.
	stored, _ := u.pending.LoadAndDelete(r.PathValue("id"))
	approval, found := stored.(*gmailmcp.Approval)
	if !found {
		http.Error(w, "no such approval, or it has been answered", http.StatusGone)
		return
	}
	ctx := gmailmcp.ContextWithAnswer(r.Context(), approval, gmailmcp.Choice(r.FormValue("choice")))
	err := u.client.CallTool(ctx, approval.Tool, approval.Arguments, nil)
	isSettled := err == nil || errors.Is(err, gmailmcp.ErrOutcomeUnknown) || errors.Is(err, gmailmcp.ErrDenied)
	isOutdated := errors.Is(err, gmailmcp.ErrApprovalStale) || errors.Is(err, gmailmcp.ErrApprovalRequired)
	if !isSettled && !isOutdated {
		u.pending.Store(approval.ID, approval) // Nothing was sent, so the user can answer again.
	}
	u.report(w, err)
}

func (u *user) report(w http.ResponseWriter, err error) {
	switch e, _ := errors.AsType[*gmailmcp.Error](err); {
	case err == nil:
		_, _ = io.WriteString(w, "sent\n")
	case errors.Is(err, gmailmcp.ErrOutcomeUnknown):
		http.Error(w, err.Error(), http.StatusConflict) // Not a 5xx, which invites a second send.
	case e != nil && e.Approval != nil:
		a := e.Approval
		u.pending.Store(a.ID, a)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusAccepted)
		_ = json.NewEncoder(w).Encode(question{ID: a.ID, Question: a.Question, Detail: a.Detail, Options: a.Options})
	default:
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	}
}
