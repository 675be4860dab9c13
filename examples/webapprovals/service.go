package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	"gmailmcp.example/gmailmcp"
)

// A service sends mail for many users, and keeps Gmail's questions until they answer.
type service struct {
	clients map[string]*gmailmcp.Client // by session key, which stands in for your sign-in
	parked  sync.Map                    // JSON by parkedKey, which stands in for your database
}

type parkedKey struct{ session, approvalID string }

func (s *service) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /send", s.signedIn(s.send))
	mux.Handle("POST /approvals/{id}", s.signedIn(s.answer))
	return http.MaxBytesHandler(mux, 1<<20)
}

func (s *service) signedIn(next func(w http.ResponseWriter, r *http.Request, session string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if session := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); s.clients[session] != nil {
			next(w, r, session)
		} else {
			http.Error(w, "sign in first", http.StatusUnauthorized)
		}
	}
}

func (s *service) send(w http.ResponseWriter, r *http.Request, session string) {
	mail := &gmailmcp.SendMessageRequest{To: []string{r.FormValue("to")}, Subject: r.FormValue("subject"), Body: r.FormValue("body")}
	_, err := s.clients[session].SendMessage(r.Context(), mail)
	s.report(w, session, err)
}

func (s *service) answer(w http.ResponseWriter, r *http.Request, session string) {
	// Taking it out in one step is the claim: of two requests, one finds nothing.
	key := parkedKey{session, r.PathValue("id")}
	stored, found := s.parked.LoadAndDelete(key)
	var approval gmailmcp.Approval
	if !found || json.Unmarshal(stored.([]byte), &approval) != nil {
		http.Error(w, "no such approval, or it has been answered", http.StatusGone)
		return
	}
	ctx := gmailmcp.ContextWithAnswer(r.Context(), &approval, gmailmcp.Choice(r.FormValue("choice")))
	err := s.clients[session].CallTool(ctx, approval.Tool, approval.Arguments, nil)
	if err != nil && !slices.ContainsFunc(settled, func(kind error) bool { return errors.Is(err, kind) }) {
		s.parked.Store(key, stored) // Nothing was sent, so the user can answer again.
	}
	s.report(w, session, err)
}

// settled are the failures after which an approval must not be answered again.
var settled = []error{gmailmcp.ErrOutcomeUnknown, gmailmcp.ErrDenied, gmailmcp.ErrApprovalStale, gmailmcp.ErrApprovalRequired}

func (s *service) report(w http.ResponseWriter, session string, err error) {
	e, failed := errors.AsType[*gmailmcp.Error](err)
	switch {
	case !failed:
		_, _ = w.Write([]byte("sent\n"))
	case e.Approval != nil:
		stored, err := json.Marshal(e.Approval)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		s.parked.Store(parkedKey{session, e.Approval.ID}, stored)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusAccepted)
		_ = json.NewEncoder(w).Encode(question{e.Approval.ID, e.Approval.Question, e.Approval.Detail, e.Approval.Options})
	case errors.Is(err, gmailmcp.ErrOutcomeUnknown): // Not a 5xx, which invites a second send.
		http.Error(w, err.Error(), http.StatusConflict)
	default:
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	}
}

// A question is the part of an approval that the user sees.
type question struct {
	ID       string                    `json:"id"`
	Question string                    `json:"question"`
	Detail   string                    `json:"detail"`
	Options  []gmailmcp.ApprovalOption `json:"options"`
}
