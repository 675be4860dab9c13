package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"gmailmcp.example/gmailmcp"
)

// A service sends mail for many users, and keeps Gmail's questions until they answer.
type service struct {
	clients map[string]*gmailmcp.Client // by session key, which stands in for your sign-in
	pending sync.Map                    // JSON by pendingKey, which stands in for your database
}

type pendingKey struct{ session, approvalID string }

func (s *service) send(w http.ResponseWriter, r *http.Request, session string) {
	mail := &gmailmcp.SendMessageRequest{To: []string{r.FormValue("to")}, Subject: r.FormValue("subject"), Body: r.FormValue("body")}
	_, err := s.clients[session].SendMessage(r.Context(), mail)
	s.report(w, session, err)
}

func (s *service) answer(w http.ResponseWriter, r *http.Request, session string) {
	// Taking it out in one step is the claim: of two requests, one finds nothing.
	key := pendingKey{session: session, approvalID: r.PathValue("id")}
	stored, found := s.pending.LoadAndDelete(key)
	var approval gmailmcp.Approval
	if !found || json.Unmarshal(stored.([]byte), &approval) != nil {
		http.Error(w, "no such approval, or it has been answered", http.StatusGone)
		return
	}
	ctx := gmailmcp.ContextWithAnswer(r.Context(), &approval, gmailmcp.Choice(r.FormValue("choice")))
	err := s.clients[session].CallTool(ctx, approval.Tool, approval.Arguments, nil)
	if err != nil && !usesUpApproval(err) {
		s.pending.Store(key, stored) // Nothing was sent, so the user can answer again.
	}
	s.report(w, session, err)
}

// usesUpApproval is true of the failures after which an approval must not be answered again.
func usesUpApproval(err error) bool {
	return errors.Is(err, gmailmcp.ErrOutcomeUnknown) ||
		errors.Is(err, gmailmcp.ErrDenied) ||
		errors.Is(err, gmailmcp.ErrApprovalStale) ||
		errors.Is(err, gmailmcp.ErrApprovalRequired)
}

func (s *service) report(w http.ResponseWriter, session string, err error) {
	if err == nil {
		_, _ = w.Write([]byte("sent\n"))
		return
	}
	if e, ok := errors.AsType[*gmailmcp.Error](err); ok && e.Approval != nil {
		s.ask(w, session, e.Approval)
		return
	}
	status := http.StatusUnprocessableEntity
	if errors.Is(err, gmailmcp.ErrOutcomeUnknown) {
		status = http.StatusConflict // Not a 5xx, which invites a second send.
	}
	http.Error(w, err.Error(), status)
}

// ask stores an approval, and shows its question to the user.
func (s *service) ask(w http.ResponseWriter, session string, approval *gmailmcp.Approval) {
	stored, err := json.Marshal(approval)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	s.pending.Store(pendingKey{session: session, approvalID: approval.ID}, stored)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusAccepted)
	asked := question{ID: approval.ID, Question: approval.Question, Detail: approval.Detail, Options: approval.Options}
	_ = json.NewEncoder(w).Encode(asked)
}

// A question is the part of an approval that the user sees.
type question struct {
	ID       string                    `json:"id"`
	Question string                    `json:"question"`
	Detail   string                    `json:"detail"`
	Options  []gmailmcp.ApprovalOption `json:"options"`
}
