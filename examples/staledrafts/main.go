// Staledrafts reports the drafts that nobody has touched for a while.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
)

func main() {
	days := flag.Uint("days", 30, "the age at which a draft is stale")
	example.Main(gmailmcp.ScopeReadonly, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
		return run(ctx, client, w, time.Now().AddDate(0, 0, -int(min(*days, 100_000))))
	})
}

func run(ctx context.Context, client *gmailmcp.Client, w io.Writer, cutoff time.Time) error {
	var total, stale, undated int
	for draft, err := range client.Drafts(ctx, nil) {
		if errors.Is(err, gmailmcp.ErrWithheld) {
			example.Printf(w, "%v\n", err)
			break
		}
		if err != nil {
			return err
		}
		total++
		switch {
		case draft.Date.IsZero(): // Unknown, which is not the same as old.
			undated++
		case draft.Date.Before(cutoff):
			stale++
			example.Printf(w, "%s  %s (to %s)\n", draft.Date.Format(time.DateOnly), draft.Subject, strings.Join(draft.ToRecipients, ", "))
		}
	}
	example.Printf(w, "%d of %d drafts are stale; %d of unknown date\n", stale, total, undated)
	return nil
}
