// Export writes each thread as a line of JSON. Run again, it goes on after a kill
// or the daily quota, and adds the threads that are new or got a reply. To look at
// old mail again, such as after labelling it, delete FILE.progress.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
)

func main() {
	query := flag.String("query", "", "a Gmail `search`; empty means all mail")
	path := flag.String("out", "", "the `file` to add to (default: threads.jsonl with -live, NAME.jsonl with -mail NAME)")
	example.Main(gmailmcp.ScopeReadonly, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
		return run(ctx, client, w, *query, *path)
	})
}

func run(ctx context.Context, client *gmailmcp.Client, w io.Writer, query, path string) error {
	file, err := openThreadFile(cmp.Or(path, example.OutputFile("threads.jsonl")), w)
	if err != nil {
		return err
	}
	defer file.close()
	p, err := openProgress(file, query)
	if err != nil {
		return err
	}
	return errors.Join(fetch(ctx, client, p, w), p.save())
}

func fetch(ctx context.Context, client *gmailmcp.Client, p *progress, w io.Writer) error {
	for _, id := range slices.Sorted(maps.Keys(p.Failed)) {
		thread, err := client.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: id})
		if err := p.record(w, id, thread, err); err != nil {
			return err
		}
	}
	for ; len(p.Searches) > 0; p.Searches = p.Searches[1:] {
		s := p.Searches[0]
		req := &gmailmcp.FetchThreadsRequest{Query: s.Query, PageToken: s.PageToken, Skip: p.skipFor(s)}
		for thread, err := range client.FetchThreads(ctx, req) {
			switch e, _ := errors.AsType[*gmailmcp.Error](err); {
			case thread != nil: // An error concerns this thread alone.
				if err := p.record(w, thread.ID, thread, err); err != nil {
					return err
				}
			case errors.Is(err, gmailmcp.ErrWithheld):
				example.Printf(w, "missing mail: %v\n", err)
			default:
				s.PageToken = e.PageToken
				return fmt.Errorf("stopped; run again to go on: %w", err)
			}
		}
	}
	if len(p.Failed) > 0 {
		return fmt.Errorf("%d threads could not be read; run again to retry them", len(p.Failed))
	}
	return nil
}
