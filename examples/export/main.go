// Export writes each thread as a line of JSON. Run again after a kill or the
// daily quota, it goes on where it stopped.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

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
	out, err := openExport(path)
	if err != nil {
		return err
	}
	defer out.Close()

	// The backlog comes first: in a large mailbox, paging past what is done
	// would take the day's requests. Then all again, for new and failed threads.
	queries := []string{query}
	if !out.oldest.IsZero() {
		queries = []string{query + " " + gmailmcp.Before(out.oldest.Add(time.Second)), query}
	}
	before, missing := len(out.done), map[string]error{}
	for _, query := range queries {
		clear(missing)
		for thread, err := range client.FetchThreads(ctx, &gmailmcp.FetchThreadsRequest{Query: query, Skip: out.has}) {
			switch {
			case err == nil:
				if err := out.add(thread); err != nil {
					return err
				}
				if len(out.done)%100 == 0 {
					example.Printf(w, "%d threads so far\n", len(out.done))
				}
			case thread != nil:
				missing["thread "+thread.ID] = err
			case errors.Is(err, gmailmcp.ErrWithheld):
				missing["mail"] = err
			default:
				return fmt.Errorf("stopped after %d new threads; run again to go on: %w", len(out.done)-before, err)
			}
		}
	}
	for what, err := range missing {
		example.Printf(w, "missing %s: %v\n", what, err)
	}
	example.Printf(w, "%s: %d threads added, %d there already\n", path, len(out.done)-before, before)
	if delete(missing, "mail"); len(missing) > 0 {
		return fmt.Errorf("%d threads could not be read; run again to retry them", len(missing))
	}
	return out.Close()
}
