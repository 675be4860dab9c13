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
	"os"
	"path/filepath"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/store"
)

func main() {
	query := flag.String("query", "", "a Gmail `search`; empty means all mail")
	out := flag.String("out", "", "the `file` to add to (default: threads.jsonl with -live, NAME.jsonl with -mail NAME, else one in the temporary folder)")
	example.Main(gmailmcp.ScopeReadonly, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) (err error) {
		path, plans := cmp.Or(*out, defaultPath()), store.Memory()
		if *example.Live { // A mailbox in memory has no quota, so each run looks at all of it.
			if plans, err = store.Dir(path + ".progress"); err != nil {
				return err
			}
		}
		return run(ctx, client, plans, w, *query, path)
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

func run(ctx context.Context, client *gmailmcp.Client, plans store.Store, w io.Writer, query, path string) error {
	out, err := openExport(path)
	if err != nil {
		return err
	}
	defer out.Close()
	p, err := loadPlan(ctx, plans, out, query)
	if err != nil {
		return err
	}
	j := &job{client: client, out: out, plan: p, log: w, save: func() error { return p.save(ctx, plans, out) }}
	if err := errors.Join(j.run(ctx), j.save()); err != nil {
		return fmt.Errorf("stopped after %d threads; run again to go on: %w", out.added, err)
	}
	example.Printf(w, "%s: %d threads written, %d in all\n", path, out.added, len(out.lastMessage))
	if len(p.Failed) > 0 {
		return fmt.Errorf("%d threads could not be read; run again to retry them", len(p.Failed))
	}
	return nil
}
