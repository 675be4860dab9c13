package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/store"
)

// An export is a file of threads, one to a line. A thread that gets a reply is
// added again, so the last line with its id is the one that counts.
type export struct {
	file              *os.File
	progress          store.Store
	threads, messages map[string]bool // the ids in the file
	added             int
	log               io.Writer
}

func openExport(path string, log io.Writer) (*export, error) {
	path = cmp.Or(path, example.OutputFile("threads.jsonl"))
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	e := &export{file: file, threads: map[string]bool{}, messages: map[string]bool{}, log: log}
	if err = e.load(); err == nil {
		err = e.openProgress(path + ".progress")
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return e, nil
}

// openProgress starts from the top if the file has lost lines, or was deleted.
func (e *export) openProgress(dir string) (err error) {
	if e.progress, err = example.Store(dir); err != nil {
		return err
	}
	if had, err := e.saveCount(); err != nil || had <= len(e.messages) {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return e.openProgress(dir)
}

// saveCount stores the most messages that the file has held, and returns it.
func (e *export) saveCount() (most int, err error) {
	err = e.progress.Update(context.Background(), "messages", func(stored []byte) ([]byte, error) {
		most, _ = strconv.Atoi(string(stored)) // At first it is empty, which is zero.
		most = max(most, len(e.messages))
		return []byte(strconv.Itoa(most)), nil
	})
	return most, err
}

// load reads what is there, and mends a last line that a kill left unfinished.
func (e *export) load() error {
	r, start, size := bufio.NewReader(e.file), []byte(`{"id":"`), 0
	for n := 1; ; n++ {
		line, err := r.ReadBytes('\n')
		isLast := err == io.EOF
		if err != nil && !isLast {
			return err
		}
		var thread gmailmcp.Thread
		switch {
		case json.Unmarshal(line, &thread) == nil && thread.ID != "" && !slices.Contains(thread.Messages, nil):
			e.note(&thread)
		case isLast && (bytes.HasPrefix(line, start) || bytes.HasPrefix(start, line)):
			return os.Truncate(e.file.Name(), int64(size))
		case len(bytes.TrimSpace(line)) > 0:
			return fmt.Errorf("line %d is not an exported thread, so the file was left alone", n)
		}
		if isLast {
			_, err := e.file.WriteString("\n")
			return err
		}
		size += len(line)
	}
}

func (e *export) note(thread *gmailmcp.Thread) {
	e.threads[thread.ID] = true
	for _, m := range thread.Messages {
		e.messages[m.ID] = true
	}
}

// add syncs each line, so that the progress is never ahead of the file.
func (e *export) add(thread *gmailmcp.Thread) error {
	if err := json.NewEncoder(e.file).Encode(thread); err != nil {
		return err
	}
	e.note(thread)
	if e.added++; e.added%100 == 0 {
		example.Printf(e.log, "%d threads so far\n", e.added)
	}
	if err := e.file.Sync(); err != nil {
		return err
	}
	_, err := e.saveCount()
	return err
}

func (e *export) close() {
	example.Printf(e.log, "%s: %d threads written, %d in all\n", e.file.Name(), e.added, len(e.threads))
	e.file.Close()
}
