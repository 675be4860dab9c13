// Export writes each thread as a line of JSON. Run again after a kill or the
// daily quota, it goes on where it stopped.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
)

func main() {
	query := flag.String("query", "", "a Gmail `search`; empty means all mail")
	out := flag.String("out", "", "the `file` to add to (default: threads.jsonl with -live, else one in the temporary folder)")
	example.Main(gmailmcp.ScopeReadonly, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
		if !*example.Live { // Keep made-up mail out of a real export.
			*out = cmp.Or(*out, filepath.Join(os.TempDir(), "gmailmcp-made-up.jsonl"))
		}
		return run(ctx, client, w, *query, cmp.Or(*out, "threads.jsonl"))
	})
}

func run(ctx context.Context, client *gmailmcp.Client, w io.Writer, query, path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	done, err := resume(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}

	lines, added, failed := json.NewEncoder(file), 0, 0
	for thread, err := range client.FetchThreads(ctx, &gmailmcp.FetchThreadsRequest{Query: query, Skip: func(id string) bool { return done[id] }}) {
		switch {
		case err == nil:
			if err := lines.Encode(thread); err != nil {
				return err
			}
			if added++; added%100 == 0 {
				example.Printf(w, "%d threads so far\n", added)
			}
		case thread != nil:
			failed++
			example.Printf(w, "thread %s: %v\n", thread.ID, err)
		case errors.Is(err, gmailmcp.ErrWithheld):
			example.Printf(w, "%v\n", err)
		default:
			return fmt.Errorf("stopped after %d new threads; run again to go on: %w", added, err)
		}
	}
	example.Printf(w, "%s: %d threads added, %d there already\n", path, added, len(done))
	if failed > 0 {
		return fmt.Errorf("%d threads could not be read; run again to retry them", failed)
	}
	return file.Close()
}

// resume returns the ids in the file, and cuts off a line that a kill left unfinished.
func resume(file *os.File) (map[string]bool, error) {
	done, r, size := map[string]bool{}, bufio.NewReader(file), int64(0)
	for n := 1; ; n++ {
		line, err := r.ReadBytes('\n')
		if err != nil && err != io.EOF {
			return nil, err
		}
		if start := []byte(`{"id":"`); err != nil && bytes.HasPrefix(start, line[:min(len(line), len(start))]) {
			_, err := file.Seek(size, io.SeekStart)
			return done, errors.Join(err, file.Truncate(size))
		}
		var thread struct{ ID string }
		if len(bytes.TrimSpace(line)) > 0 || err != nil {
			if json.Unmarshal(line, &thread) != nil || thread.ID == "" || err != nil {
				return nil, fmt.Errorf("line %d is not an exported thread, so the file was left alone", n)
			}
			done[thread.ID] = true
		}
		size += int64(len(line))
	}
}
