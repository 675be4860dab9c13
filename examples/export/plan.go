package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/store"
)

// A plan is what is left to do, so that no run pages through what is done.
type plan struct {
	Query    string
	Lines    int // that the file had at the last save
	Planned  time.Time
	Searches []*search       // for the mail up to Planned
	Failed   map[string]bool // the threads that could not be read

	records store.Store
	out     *export
}

// A search goes from the newest thread to the oldest, and moves Before along.
type search struct {
	Query        string
	Before       time.Time
	OnlyExported bool
}

// loadPlan starts anew if the stored plan is for another query, or the file has lost lines.
func loadPlan(ctx context.Context, records store.Store, out *export, query string) (*plan, error) {
	p := &plan{}
	err := records.Update(ctx, "plan", func(stored []byte) ([]byte, error) {
		if stored == nil {
			return nil, nil
		}
		return stored, json.Unmarshal(stored, p)
	})
	if p.Planned.IsZero() || p.Query != query || p.Lines > out.lines {
		p = &plan{Query: query, Failed: map[string]bool{}}
	}
	p.records, p.out = records, out
	return p, err
}

// save syncs the file first, so that the plan is never ahead of it.
func (p *plan) save(ctx context.Context) error {
	if err := p.out.Sync(); err != nil {
		return err
	}
	p.Lines = p.out.lines
	return p.records.Update(context.WithoutCancel(ctx), "plan", func([]byte) ([]byte, error) { return json.Marshal(p) })
}

// addSearches plans for the mail that has come since the last run.
func (p *plan) addSearches() {
	now := time.Now()
	recent := gmailmcp.After(p.Planned.Add(-time.Hour)) // Search can lag.
	var query string
	if strings.TrimSpace(p.Query) != "" {
		query = "(" + p.Query + ")"
	}
	switch {
	case p.Planned.IsZero():
		p.Searches = []*search{{Query: query}}
	case query == "":
		p.Searches = append(p.Searches, &search{Query: recent, Before: now})
	default: // A reply to an exported thread need not match the query.
		p.Searches = append(p.Searches,
			&search{Query: query + " " + recent, Before: now},
			&search{Query: recent, Before: now, OnlyExported: true})
	}
	p.Planned = now
}

// record exports a thread, or notes that reading it failed.
func (p *plan) record(ctx context.Context, w io.Writer, id string, thread *gmailmcp.Thread, readErr error) error {
	delete(p.Failed, id)
	if readErr != nil {
		example.Printf(w, "missing thread %s: %v\n", id, readErr)
		if !errors.Is(readErr, gmailmcp.ErrNotFound) {
			p.Failed[id] = true
		}
		return nil
	}
	added, err := p.out.add(thread)
	if err != nil || !added || p.out.added%100 != 0 {
		return err
	}
	example.Printf(w, "%d threads so far\n", p.out.added)
	return p.save(ctx)
}

func (s *search) request(out *export) *gmailmcp.FetchThreadsRequest {
	query, before := s.Query, s.Before
	if !before.IsZero() {
		query = strings.TrimSpace(query + " " + gmailmcp.Before(before.Add(time.Second)))
	}
	return &gmailmcp.FetchThreadsRequest{Query: query, Skip: func(id string) bool {
		newest, isExported := out.newest[id]
		isUpToDate := !before.IsZero() && newest.date.After(before)
		return isUpToDate || s.OnlyExported && !isExported
	}}
}

func (s *search) reached(thread *gmailmcp.Thread) {
	if date := newestOf(thread).date; !date.IsZero() && (s.Before.IsZero() || date.Before(s.Before)) {
		s.Before = date
	}
}
