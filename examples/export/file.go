package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"gmailmcp.example/gmailmcp"
)

// An export is a file of threads, one to a line. A thread that gets a reply is
// added again, so the last line with its id is the one that counts.
type export struct {
	*os.File
	newest       map[string]message // by thread
	lines, added int
}

type message struct {
	id   string
	date time.Time // when Gmail took it in, which is what a search goes by
}

func newestOf(thread *gmailmcp.Thread) message {
	n := len(thread.Messages)
	if n == 0 || thread.Messages[n-1] == nil {
		return message{}
	}
	return message{id: thread.Messages[n-1].ID, date: thread.Messages[n-1].InternalDate}
}

func openExport(path string) (*export, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	e := &export{File: file, newest: map[string]message{}}
	if err := e.load(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return e, nil
}

// load reads what is there, and mends a last line that a kill left unfinished.
func (e *export) load() error {
	r, start, size := bufio.NewReader(e), []byte(`{"id":"`), 0
	for n := 1; ; n++ {
		line, err := r.ReadBytes('\n')
		isLast := err == io.EOF
		if err != nil && !isLast {
			return err
		}
		var thread gmailmcp.Thread
		switch {
		case json.Unmarshal(line, &thread) == nil && thread.ID != "":
			e.newest[thread.ID] = newestOf(&thread)
			e.lines++
		case isLast && (bytes.HasPrefix(line, start) || bytes.HasPrefix(start, line)):
			return os.Truncate(e.Name(), int64(size))
		case len(bytes.TrimSpace(line)) > 0:
			return fmt.Errorf("line %d is not an exported thread, so the file was left alone", n)
		}
		if isLast {
			_, err := e.WriteString("\n")
			return err
		}
		size += len(line)
	}
}

// add writes a thread, unless the file has it with the same newest message.
func (e *export) add(thread *gmailmcp.Thread) (added bool, err error) {
	newest := newestOf(thread)
	if had, ok := e.newest[thread.ID]; ok && had.id == newest.id {
		return false, nil
	}
	e.newest[thread.ID] = newest
	e.lines++
	e.added++
	return true, json.NewEncoder(e).Encode(thread)
}
