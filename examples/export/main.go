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
	out := flag.String("out", "", "the `file` to add to (default: threads.jsonl with -live, NAME.jsonl with -mail NAME, else one in the temporary folder)")
	example.Main(gmailmcp.ScopeReadonly, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
		return run(ctx, client, w, *query, cmp.Or(*out, defaultPath()))
	})
}

// defaultPath gives each mailbox a file of its own, since an export skips the ids that it holds.
func defaultPath() string {
	switch {
	case *example.Live:
		return "threads.jsonl"
	case *example.MailFile != "":
		return *example.MailFile + ".jsonl"
	default:
		return filepath.Join(os.TempDir(), "gmailmcp-made-up.jsonl")
	}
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
	before := len(out.done)
	var missing gaps
	for _, query := range queries {
		missing, err = addMatches(ctx, client, w, out, query)
		if err != nil {
			return fmt.Errorf("stopped after %d new threads; run again to go on: %w", len(out.done)-before, err)
		}
	}

	for _, err := range missing.failed {
		example.Printf(w, "missing %v\n", err)
	}
	if missing.withheld != nil {
		example.Printf(w, "missing mail: %v\n", missing.withheld)
	}
	example.Printf(w, "%s: %d threads added, %d there already\n", path, len(out.done)-before, before)
	if len(missing.failed) > 0 {
		return fmt.Errorf("%d threads could not be read; run again to retry them", len(missing.failed))
	}
	return out.Close()
}

// gaps is what a search matched and did not give.
type gaps struct {
	failed   []error // one for each thread
	withheld error
}

func addMatches(ctx context.Context, client *gmailmcp.Client, w io.Writer, out *export, query string) (gaps, error) {
	var missing gaps
	for thread, err := range client.FetchThreads(ctx, &gmailmcp.FetchThreadsRequest{Query: query, Skip: out.has}) {
		switch {
		case err == nil:
			if err := out.add(thread); err != nil {
				return missing, err
			}
			if len(out.done)%100 == 0 {
				example.Printf(w, "%d threads so far\n", len(out.done))
			}
		case thread != nil:
			missing.failed = append(missing.failed, fmt.Errorf("thread %s: %w", thread.ID, err))
		case errors.Is(err, gmailmcp.ErrWithheld):
			missing.withheld = err
		default:
			return missing, err
		}
	}
	return missing, nil
}
