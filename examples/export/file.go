package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"gmailmcp.example/gmailmcp"
)

// An export is a file of threads, one to a line. It is its own record of progress.
type export struct {
	*os.File
	done map[string]bool
	// oldest is how far back the search has got, going by each thread's last message.
	oldest time.Time
}

func openExport(path string) (*export, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	e := &export{File: file, done: map[string]bool{}}
	if err := e.load(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return e, nil
}

// load reads what is there, and cuts off a line that a kill left unfinished.
func (e *export) load() error {
	r, size := bufio.NewReader(e), int64(0)
	for n := 1; ; n++ {
		line, err := r.ReadBytes('\n')
		if err != nil && err != io.EOF {
			return err
		}
		var thread gmailmcp.Thread
		switch last, start := err != nil, []byte(`{"id":"`); {
		case json.Unmarshal(line, &thread) == nil && thread.ID != "":
			if e.note(&thread); last { // Only its line break is missing.
				_, err := e.WriteString("\n")
				return err
			}
		case last && bytes.HasPrefix(start, line[:min(len(line), len(start))]):
			_, err := e.Seek(size, io.SeekStart)
			return errors.Join(err, e.Truncate(size))
		case last || len(bytes.TrimSpace(line)) > 0:
			return fmt.Errorf("line %d is not an exported thread, so the file was left alone", n)
		}
		size += int64(len(line))
	}
}

func (e *export) has(id string) bool { return e.done[id] }

func (e *export) add(thread *gmailmcp.Thread) error {
	e.note(thread)
	return json.NewEncoder(e).Encode(thread)
}

func (e *export) note(thread *gmailmcp.Thread) {
	e.done[thread.ID] = true
	if n := len(thread.Messages); n > 0 && thread.Messages[n-1] != nil {
		// Gmail searches by its own date, which a sender cannot set.
		if date := thread.Messages[n-1].InternalDate; !date.IsZero() && (e.oldest.IsZero() || date.Before(e.oldest)) {
			e.oldest = date
		}
	}
}
