// Inbox lists recent threads, prints the newest whole, and walks all drafts.
package main

import (
	"context"
	"errors"
	"io"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/mailtext"
)

func main() { example.Main(gmailmcp.ScopeReadonly, run) }

func run(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
	page, err := client.SearchThreads(ctx, &gmailmcp.SearchThreadsRequest{Query: "in:inbox", PageSize: 10})
	if err != nil {
		return err
	}
	example.Printf(w, "Recent threads\n")
	for _, thread := range page.Threads {
		for _, first := range thread.Messages[:min(1, len(thread.Messages))] {
			example.Printf(w, "  %-24s %s (%d)\n", first.Sender, first.Subject, thread.MessageCount)
		}
	}
	if page.OmittedContent != nil {
		for _, omitted := range page.OmittedContent.OmittedReasonCounts {
			example.Printf(w, "  and %d withheld as %s\n", omitted.OmittedCount, string(omitted.Reason))
		}
	}

	if len(page.Threads) > 0 {
		// A search gives previews. The bodies take a second call.
		thread, err := client.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: page.Threads[0].ID})
		if err != nil {
			return err
		}
		example.Printf(w, "\nThe newest thread\n")
		for _, m := range thread.Messages {
			example.Printf(w, "  From %s: %s\n", m.Sender, m.Subject)
			example.Indent(w, "    | ", mailtext.Body(m))
		}
	}
	return listDrafts(ctx, client, w)
}

func listDrafts(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
	example.Printf(w, "\nDrafts\n")
	count, before := 0, client.Usage()
	for draft, err := range client.Drafts(ctx, nil) {
		if errors.Is(err, gmailmcp.ErrWithheld) {
			example.Printf(w, "  %v\n", err)
			break
		}
		if err != nil {
			return err
		}
		if count++; count <= 3 {
			example.Printf(w, "  %s\n", draft.Subject)
		}
	}
	example.Printf(w, "  %d in all, from %d calls\n", count, client.Usage().Calls-before.Calls)
	return nil
}
