package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/store"
)

// progress is what is left to do, so that no run pages through what is done.
type progress struct {
	Query       string
	Lines       int             // that the file had at the last save
	Since       time.Time       // mail that came later may be missing
	Next        time.Time       // what Since is once Searches have ended
	LinesAtPlan int             // that the file had when Searches were planned; later ones are up to date
	Searches    []*search       // that have not reached their end
	Unread      map[string]bool // the threads to read by their ids
	Withheld    string          // the latest report of mail that Gmail kept back

	isNew   bool
	records store.Store
	file    *threadFile
}

type search struct {
	Query, PageToken           string
	SkipsExported, SkipsOthers bool
}

// skipFor names the threads that s need not read.
func (p *progress) skipFor(s *search) func(id string) bool {
	return func(id string) bool {
		if line, isExported := p.file.lineOf[id]; isExported {
			return s.SkipsExported || line > p.LinesAtPlan
		}
		return s.SkipsOthers
	}
}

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
	if p.Since.IsZero() || p.Lines > file.lines { // Nothing says how old the file's threads are.
		p = &progress{isNew: true, Since: time.Now(), Unread: map[string]bool{}}
		for id := range file.lineOf {
			p.Unread[id] = true
		}
	}
	if p.isNew || p.Query != query {
		p.Query, p.Next = query, p.Since
		p.Searches = []*search{{Query: query, SkipsExported: true}}
	}
	p.records, p.file = records, file
	return p, p.save()
}

// searches yields those that are left over, and then those for the mail that has
// come since. One counts as ended when the caller asks for the next.
func (p *progress) searches(yield func(*search) bool) {
	if !p.finishPlan(yield) || p.isNew {
		return
	}
	p.Searches, p.Next, p.LinesAtPlan = searchesSince(p.Since, p.Query), time.Now(), p.file.lines
	_ = p.save() // This only spares reads after a kill, and close reports a store that fails.
	p.finishPlan(yield)
}

// finishPlan yields the planned searches, and reports whether all have ended.
func (p *progress) finishPlan(yield func(*search) bool) bool {
	for ; len(p.Searches) > 0; p.Searches = p.Searches[1:] {
		if !yield(p.Searches[0]) {
			return false
		}
	}
	p.Since = p.Next
	return true
}

func searchesSince(since time.Time, query string) []*search {
	recent := gmailmcp.After(since.Add(-time.Hour)) // Search can lag.
	if strings.TrimSpace(query) == "" {
		return []*search{{Query: recent}}
	}
	return []*search{
		{Query: recent, SkipsOthers: true}, // A reply to an exported thread need not match the query.
		{Query: "(" + query + ") " + recent, SkipsExported: true},
	}
}

// record exports a thread, or notes that reading it failed.
func (p *progress) record(id string, thread *gmailmcp.Thread, readErr error) error {
	if readErr != nil {
		example.Printf(p.file.log, "missing thread %s: %v\n", id, readErr)
	} else if err := p.file.add(thread); err != nil {
		return err
	}
	delete(p.Unread, id)
	if readErr != nil && !errors.Is(readErr, gmailmcp.ErrNotFound) {
		p.Unread[id] = true
	}
	return nil
}

// close reports what is missing in every run, since later searches do not meet it again.
func (p *progress) close() error {
	if p.Withheld != "" {
		example.Printf(p.file.log, "missing mail: %s. To search for it again, delete any %s.progress\n", p.Withheld, p.file.Name())
	}
	if err := p.save(); err != nil || len(p.Unread) == 0 {
		return err
	}
	return fmt.Errorf("%d threads are still to be read; run again to try them", len(p.Unread))
}

// save syncs the file first, so that the progress is never ahead of it.
func (p *progress) save() error {
	if err := p.file.Sync(); err != nil {
		return err
	}
	p.Lines = p.file.lines
	return p.records.Update(context.Background(), "progress", func([]byte) ([]byte, error) { return json.Marshal(p) })
}
