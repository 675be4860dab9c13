package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
)

// A threadFile has a thread on each line. One that gets a reply is added again,
// so the last line with its id is the one that counts.
type threadFile struct {
	*os.File
	log          io.Writer
	lines, added int
	lineOf       map[string]int  // the last line of each thread, from 1
	messages     map[string]bool // by id
}

func openThreadFile(path string, log io.Writer) (*threadFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	f := &threadFile{File: file, log: log, lineOf: map[string]int{}, messages: map[string]bool{}}
	if err := f.load(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// lineStart tells the start of a thread's line from that of another program's JSON.
var lineStart = regexp.MustCompile(`^\{"id":"[0-9a-f]{16}","`)

// load reads what is there, and drops a last line that a kill left unfinished.
func (f *threadFile) load() error {
	r, size := bufio.NewReader(f), 0
	for n := 1; ; n++ {
		line, err := r.ReadBytes('\n')
		isLast := err == io.EOF
		if err != nil && !isLast {
			return err
		}
		startsLikeOurs := f.lines > 0 && bytes.HasPrefix(line, []byte("{")) || lineStart.Match(line)
		isUnfinished := isLast && startsLikeOurs && !json.Valid(line)
		switch thread := parseThread(line); {
		case len(line) == 0:
			return nil
		case isUnfinished:
			return os.Truncate(f.Name(), int64(size))
		case thread != nil:
			f.note(thread)
		case len(bytes.TrimSpace(line)) > 0:
			return fmt.Errorf("line %d is not an exported thread, so the file was left alone", n)
		}
		if isLast {
			_, err := f.WriteString("\n")
			return err
		}
		size += len(line)
	}
}

// parseThread returns nil for a line that an export cannot have written.
func parseThread(line []byte) *gmailmcp.Thread {
	var thread gmailmcp.Thread
	dec := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(line, []byte("\ufeff"))))
	dec.DisallowUnknownFields()
	if dec.Decode(&thread) != nil || thread.ID == "" || slices.Contains(thread.Messages, nil) {
		return nil
	}
	return &thread
}

// add writes a thread, unless the file has it with all its messages.
func (f *threadFile) add(thread *gmailmcp.Thread) error {
	isNew := func(m *gmailmcp.Message) bool { return !f.messages[m.ID] }
	if f.lineOf[thread.ID] > 0 && !slices.ContainsFunc(thread.Messages, isNew) {
		return nil
	}
	if err := json.NewEncoder(f).Encode(thread); err != nil {
		return err
	}
	f.note(thread)
	if f.added++; f.added%100 == 0 {
		example.Printf(f.log, "%d threads so far\n", f.added)
	}
	return nil
}

func (f *threadFile) close() {
	example.Printf(f.log, "%s: %d threads written, %d in all\n", f.Name(), f.added, len(f.lineOf))
	f.Close()
}

func (f *threadFile) note(thread *gmailmcp.Thread) {
	f.lines++
	f.lineOf[thread.ID] = f.lines
	for _, m := range thread.Messages {
		f.messages[m.ID] = true
	}
}
