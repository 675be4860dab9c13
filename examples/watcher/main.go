// Watcher prints a line for each mail that reaches the inbox. With -live it runs
// until Ctrl-C, and the next run begins with the mail that came in between.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/store"
	"gmailmcp.example/gmailmcp/watch"
)

func main() {
	state := flag.String("state", "watcher-state", "with -live, the `directory` that remembers which mail has been printed")
	example.Main(gmailmcp.ScopeReadonly, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
		if !*example.Live { // No mail arrives in a mailbox in memory, so all that it holds counts as new.
			example.Printf(w, "Watching a mailbox in memory for 3 seconds.\n")
			ctx, stop := context.WithTimeout(ctx, 3*time.Second)
			defer stop()
			return run(ctx, client, store.Memory(), watch.Options{Since: time.Unix(0, 0), RequestsPerDay: 1_000_000}, w)
		}
		records, err := store.Dir(*state)
		if err != nil {
			return err
		}
		return run(ctx, client, records, watch.Options{}, w)
	})
}

func run(ctx context.Context, client *gmailmcp.Client, records store.Store, o watch.Options, w io.Writer) error {
	o.Messages.MessageFormat = gmailmcp.FormatMinimal // A search holds this much, so most mail needs no read.
	o.Report = func(err error) { example.Printf(w, "note: %v\n", err) }
	err := watch.Run(ctx, client, records, o, func(_ context.Context, m *gmailmcp.Message) error {
		example.Printf(w, "%s  %s  %s\n", m.InternalDate.Local().Format(time.DateTime), m.Sender, m.Subject)
		return nil
	})
	if errors.Is(err, ctx.Err()) { // Run always returns an error, and this one is a clean stop.
		return nil
	}
	return err
}
