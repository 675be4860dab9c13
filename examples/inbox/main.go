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
	page, err := client.SearchThreads(ctx, &gmailmcp.SearchThreadsRequest{PageSize: 10})
	if err != nil {
		return err
	}
	printPreviews(w, page)
	if len(page.Threads) > 0 {
		if err := printThread(ctx, client, w, page.Threads[0].ID); err != nil {
			return err
		}
	}
	return listDrafts(ctx, client, w)
}

func printPreviews(w io.Writer, page *gmailmcp.SearchThreadsResponse) {
	example.Printf(w, "Recent threads\n")
	for _, thread := range page.Threads {
		if len(thread.Messages) == 0 {
			continue
		}
		first := thread.Messages[0]
		example.Printf(w, "  %-24s %s (%d)\n", first.Sender, first.Subject, thread.MessageCount)
	}
	if page.OmittedContent == nil {
		return
	}
	for _, omitted := range page.OmittedContent.OmittedReasonCounts {
		example.Printf(w, "  and %d withheld as %s\n", omitted.OmittedCount, string(omitted.Reason))
	}
}

// printThread makes a call of its own, since a search gives no bodies.
func printThread(ctx context.Context, client *gmailmcp.Client, w io.Writer, id string) error {
	thread, err := client.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: id})
	if err != nil {
		return err
	}
	example.Printf(w, "\nThe newest thread\n")
	for _, m := range thread.Messages {
		example.Printf(w, "  From %s: %s\n", m.Sender, m.Subject)
		example.Indent(w, "    | ", mailtext.Body(m))
		for _, file := range m.Attachments {
			example.Printf(w, "    attached: %s (%s)\n", file.Filename, file.MIMEType)
		}
	}
	return nil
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
		count++
		if count <= 3 {
			example.Printf(w, "  %s\n", draft.Subject)
		}
	}
	example.Printf(w, "  %d in all, from %d calls\n", count, client.Usage().Calls-before.Calls)
	return nil
}
