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
		if !*example.Live {
			return replay(ctx, client, w)
		}
		records, err := store.Dir(*state)
		if err != nil {
			return err
		}
		return run(ctx, client, records, watch.Options{}, w, func() {})
	})
}

func run(ctx context.Context, client *gmailmcp.Client, records store.Store, o watch.Options, w io.Writer, printed func()) error {
	o.Messages.MessageFormat = gmailmcp.FormatMinimal // A search holds this much, so no mail has to be read.
	o.Report = func(err error) { example.Printf(w, "note: %v\n", err) }
	err := watch.Run(ctx, client, records, o, func(_ context.Context, m *gmailmcp.Message) error {
		example.Printf(w, "%s  %s  %s\n", m.InternalDate.Local().Format(time.DateTime), m.Sender, m.Subject)
		printed()
		return nil
	})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// replay takes the whole inbox of a mailbox in memory for new. No more mail can
// arrive there, so it stops after the last.
func replay(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
	o := watch.Options{Since: time.Unix(0, 0), RequestsPerDay: 1_000_000}
	inbox := &gmailmcp.MessagesRequest{LabelIDs: []string{gmailmcp.LabelInbox}, After: o.Since, MessageFormat: gmailmcp.FormatMetadataOnly}
	left := 0
	for _, err := range client.Messages(ctx, inbox) {
		if err == nil {
			left++
		}
	}
	if left == 0 {
		return errors.New("the inbox holds no mail that can be read")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	return run(ctx, client, store.Memory(), o, w, func() {
		if left--; left == 0 {
			stop()
		}
	})
}
