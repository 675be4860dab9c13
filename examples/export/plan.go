package main

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/store"
)

// overlap covers mail that search shows late, and a clock that is a little ahead.
const overlap = time.Hour

// A plan is what is left to do, so that no run pages through what is done.
type plan struct {
	// Query and Size say which export the plan is for: its search and the length of its file.
	Query string
	Size  int64
	// Searches cover the mail up to Planned.
	Searches []*search
	Planned  time.Time
	// Failed has the ids of the threads that could not be read.
	Failed []string
}

// A search goes through the threads with mail in a span of time, newest first.
type search struct {
	After, Before time.Time
	// OnlyExported looks for replies to the threads in the file, whether or not a
	// reply matches the query. OnlyNew leaves those threads out.
	OnlyExported, OnlyNew bool
}

// loadPlan returns an empty plan if the stored one is for another query, or for
// lines that the file no longer has. All mail is then compared with the file.
func loadPlan(ctx context.Context, s store.Store, out *export, query string) (*plan, error) {
	var p plan
	err := s.Update(ctx, "plan", func(stored []byte) ([]byte, error) {
		if stored == nil {
			return nil, nil
		}
		return stored, json.Unmarshal(stored, &p)
	})
	if err != nil {
		return nil, err
	}
	size, err := out.Seek(0, io.SeekEnd)
	if p.Query != query || p.Size > size {
		p = plan{Query: query}
	}
	return &p, err
}

// save first makes the file durable, so that the plan is never ahead of it.
func (p *plan) save(ctx context.Context, s store.Store, out *export) (err error) {
	if err := out.Sync(); err != nil {
		return err
	}
	if p.Size, err = out.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	return s.Update(context.WithoutCancel(ctx), "plan", func([]byte) ([]byte, error) { return json.Marshal(p) })
}

// extend adds the searches for the mail that has come since the last ones were planned.
func (p *plan) extend(out *export) {
	since := p.Planned.Add(-overlap)
	if p.Planned.IsZero() {
		// A file that has no plan may lack replies to any of its threads.
		p.Searches = []*search{{OnlyNew: len(out.lastMessage) == 0}}
	} else {
		p.Searches = []*search{{After: since, OnlyExported: true}, {After: since, OnlyNew: true}}
	}
	p.Planned = time.Now()
}

func (s *search) request(query string, out *export) *gmailmcp.FetchThreadsRequest {
	var terms []string
	if strings.TrimSpace(query) != "" && !s.OnlyExported {
		terms = append(terms, "("+query+")")
	}
	if !s.After.IsZero() {
		terms = append(terms, gmailmcp.After(s.After))
	}
	if !s.Before.IsZero() {
		terms = append(terms, gmailmcp.Before(s.Before.Add(time.Second)))
	}
	skip := func(id string) bool { return s.OnlyNew && out.has(id) || s.OnlyExported && !out.has(id) }
	return &gmailmcp.FetchThreadsRequest{Query: strings.Join(terms, " "), Skip: skip}
}

// reach notes that the search has got back as far as this thread.
func (s *search) reach(thread *gmailmcp.Thread) {
	date := lastOf(thread).InternalDate // Gmail searches by this date, which a sender cannot set.
	if !date.IsZero() && (s.Before.IsZero() || date.Before(s.Before)) {
		s.Before = date
	}
}
