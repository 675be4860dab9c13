package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"gmailmcp.example/gmailmcp"
)

// An export is a file of threads, one to a line. A thread that gets a reply is
// added again, so the last line with its id is the one that counts.
type export struct {
	*os.File
	lastMessage map[string]string // ids, by thread
	added       int               // lines, in this run
}

func openExport(path string) (*export, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	e := &export{File: file, lastMessage: map[string]string{}}
	if err := e.load(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return e, nil
}

// load reads what is there, and cuts off a line that a kill left unfinished.
func (e *export) load() error {
	r := bufio.NewReader(e)
	var size int64
	for n := 1; ; n++ {
		line, err := r.ReadBytes('\n')
		if err == io.EOF {
			return e.mendLastLine(line, n, size)
		}
		if err != nil {
			return err
		}
		if !e.loadLine(line) && len(bytes.TrimSpace(line)) > 0 {
			return notAnExport(n)
		}
		size += int64(len(line))
	}
}

// loadLine reports whether the line is a thread.
func (e *export) loadLine(line []byte) bool {
	var thread gmailmcp.Thread
	if json.Unmarshal(line, &thread) != nil || thread.ID == "" {
		return false
	}
	e.lastMessage[thread.ID] = lastOf(&thread).ID
	return true
}

// mendLastLine deals with line n, which starts at offset and has no line break.
func (e *export) mendLastLine(line []byte, n int, offset int64) error {
	if e.loadLine(line) {
		_, err := e.WriteString("\n")
		return err
	}
	start := []byte(`{"id":"`)
	if !bytes.HasPrefix(line, start) && !bytes.HasPrefix(start, line) {
		return notAnExport(n)
	}
	if _, err := e.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	return e.Truncate(offset)
}

func notAnExport(line int) error {
	return fmt.Errorf("line %d is not an exported thread, so the file was left alone", line)
}

func (e *export) has(id string) bool {
	_, ok := e.lastMessage[id]
	return ok
}

// add writes a thread, unless the file has it with the same last message.
func (e *export) add(thread *gmailmcp.Thread) error {
	last := lastOf(thread).ID
	if e.has(thread.ID) && e.lastMessage[thread.ID] == last {
		return nil
	}
	e.lastMessage[thread.ID] = last
	e.added++
	return json.NewEncoder(e).Encode(thread)
}

// lastOf returns a thread's last message, or an empty one.
func lastOf(thread *gmailmcp.Thread) gmailmcp.Message {
	n := len(thread.Messages)
	if n == 0 || thread.Messages[n-1] == nil {
		return gmailmcp.Message{}
	}
	return *thread.Messages[n-1]
}
