// Export writes each thread as a line of JSON. Run again after a kill or the
// daily quota, it goes on where it stopped. Run again later, it adds the new
// threads and those that got a reply, at a cost that depends on the new mail.
// To look at old mail again, such as after labelling it, delete FILE.progress.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/store"
)

func main() {
	query := flag.String("query", "", "a Gmail `search`; empty means all mail")
	out := flag.String("out", "", "the `file` to add to (default: threads.jsonl with -live, NAME.jsonl with -mail NAME, else one in the temporary folder)")
	example.Main(gmailmcp.ScopeReadonly, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) (err error) {
		path, records := cmp.Or(*out, defaultPath()), store.Memory()
		if *example.Live { // A mailbox in memory has no quota, so each run looks at all of it.
			if records, err = store.Dir(path + ".progress"); err != nil {
				return err
			}
		}
		return run(ctx, client, records, w, *query, path)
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

func run(ctx context.Context, client *gmailmcp.Client, records store.Store, w io.Writer, query, path string) error {
	out, err := openExport(path)
	if err != nil {
		return err
	}
	defer out.Close()
	p, err := loadPlan(ctx, records, out, query)
	if err != nil {
		return err
	}
	p.addSearches()
	if err := errors.Join(fetch(ctx, client, p, w), p.save(ctx)); err != nil {
		return fmt.Errorf("stopped after %d threads; run again to go on: %w", out.added, err)
	}
	example.Printf(w, "%s: %d threads written, %d in all\n", path, out.added, len(out.newest))
	if len(p.Failed) > 0 {
		return fmt.Errorf("%d threads could not be read; run again to retry them", len(p.Failed))
	}
	return nil
}

func fetch(ctx context.Context, client *gmailmcp.Client, p *plan, w io.Writer) error {
	for _, id := range slices.Sorted(maps.Keys(p.Failed)) {
		thread, err := client.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: id})
		if err := p.record(ctx, w, id, thread, err); err != nil {
			return err
		}
	}
	for ; len(p.Searches) > 0; p.Searches = p.Searches[1:] {
		search := p.Searches[0]
		for thread, err := range client.FetchThreads(ctx, search.request(p.out)) {
			switch {
			case thread != nil:
				if err := p.record(ctx, w, thread.ID, thread, err); err != nil {
					return err
				}
				search.reached(thread)
			case errors.Is(err, gmailmcp.ErrWithheld):
				example.Printf(w, "missing mail: %v\n", err)
			default:
				return err
			}
		}
	}
	return nil
}
