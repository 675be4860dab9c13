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

// progress is what is left to do, so that no run pages through what is done.
type progress struct {
	Query    string
	Lines    int             // that the file had at the last save
	Planned  time.Time       // when searches were last added
	Searches []*search       // that have not reached their end
	Failed   map[string]bool // the threads that could not be read

	records store.Store
	file    *threadFile
}

type search struct {
	Query, PageToken string
	Lines            int // that the file had when it was planned; later ones are up to date
	OnlyExported     bool
}

// openProgress starts from the top if the stored progress is for another query,
// or the file has lost lines.
func openProgress(file *threadFile, query string) (*progress, error) {
	records, err := example.Store(file.Name() + ".progress")
	if err != nil {
		return nil, err
	}
	p := &progress{}
	err = records.Update(context.Background(), "progress", func(stored []byte) ([]byte, error) {
		if stored == nil {
			return nil, nil
		}
		return stored, json.Unmarshal(stored, p)
	})
	if err != nil {
		return nil, err
	}
	if p.Planned.IsZero() || p.Query != query || p.Lines > file.lines {
		p = &progress{Query: query, Failed: map[string]bool{}}
	}
	p.records, p.file = records, file
	p.addSearches()
	return p, p.save()
}

// addSearches plans for the mail that has come since the last run.
func (p *progress) addSearches() {
	add := func(query string, onlyExported bool) {
		p.Searches = append(p.Searches, &search{Query: query, Lines: p.file.lines, OnlyExported: onlyExported})
	}
	recent := gmailmcp.After(p.Planned.Add(-time.Hour)) // Search can lag.
	switch {
	case p.Planned.IsZero():
		add(p.Query, false)
	case strings.TrimSpace(p.Query) == "":
		add(recent, false)
	default:
		add("("+p.Query+") "+recent, false)
		add(recent, true) // A reply to an exported thread need not match the query.
	}
	p.Planned = time.Now()
}

// skipFor names the threads that s need not read.
func (p *progress) skipFor(s *search) func(id string) bool {
	return func(id string) bool {
		line, isExported := p.file.lineOf[id]
		return line > s.Lines || s.OnlyExported && !isExported
	}
}

// record exports a thread, or notes that reading it failed.
func (p *progress) record(w io.Writer, id string, thread *gmailmcp.Thread, readErr error) error {
	if readErr != nil {
		example.Printf(w, "missing thread %s: %v\n", id, readErr)
	} else if err := p.file.add(thread); err != nil {
		return err
	}
	delete(p.Failed, id)
	if readErr != nil && !errors.Is(readErr, gmailmcp.ErrNotFound) {
		p.Failed[id] = true
	}
	return nil
}

// save syncs the file first, so that the progress is never ahead of it.
func (p *progress) save() error {
	if err := p.file.Sync(); err != nil {
		return err
	}
	p.Lines = p.file.lines
	return p.records.Update(context.Background(), "progress", func([]byte) ([]byte, error) { return json.Marshal(p) })
}
