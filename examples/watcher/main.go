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
		records, err := example.Store(*state)
		if err != nil {
			return err
		}
		return run(ctx, client, records, w, *example.Live)
	})
}

func run(ctx context.Context, client *gmailmcp.Client, records store.Store, w io.Writer, live bool) error {
	follow, o := watch.Run, watch.Options{}
	if !live { // No mail arrives in a mailbox in memory, so print all that it holds, and stop.
		follow, o = watch.CatchUp, watch.Options{Since: time.Unix(0, 0), RequestsPerDay: 1_000_000}
	}
	o.Messages.MessageFormat = gmailmcp.FormatMinimal // A search holds this much, so no mail has to be read.
	o.Report = func(err error) { example.Printf(w, "note: %v\n", err) }
	err := follow(ctx, client, records, o, func(_ context.Context, m *gmailmcp.Message) error {
		example.Printf(w, "%s  %s  %s\n", m.InternalDate.Local().Format(time.DateTime), m.Sender, m.Subject)
		return nil
	})
	if errors.Is(err, ctx.Err()) { // Ctrl-C is a clean stop.
		return nil
	}
	return err
}
