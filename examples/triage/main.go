// Triage files the invoices in the inbox: it labels and archives them, and
// drafts a reply. With -live it only prints its plan, until -apply is given.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"slices"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
)

func main() {
	apply := flag.Bool("apply", false, "with -live, make the changes")
	example.Main(gmailmcp.ScopeModify, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
		return run(ctx, client, w, *apply || !*example.Live)
	})
}

const query, labelName = "in:inbox subject:invoice", "Finance/Invoices"

func run(ctx context.Context, client *gmailmcp.Client, w io.Writer, apply bool) error {
	drafted, err := threadsWithDrafts(ctx, client)
	if err != nil {
		return err
	}
	// Read first: archiving would change the search under its own pages.
	threads, err := findInvoices(ctx, client, w)
	if err != nil {
		return err
	}
	var label *gmailmcp.Label
	if apply && len(threads) > 0 {
		if label, err = client.EnsureLabel(ctx, labelName); err != nil {
			return err
		}
	}
	for _, thread := range threads {
		last := thread.Messages[len(thread.Messages)-1]
		reply := !drafted[thread.ID] && !slices.Contains(last.LabelIDs, gmailmcp.LabelSent)
		example.Printf(w, "%s: label %s, archive, draft a reply: %t\n", last.Subject, labelName, reply)
		if !apply {
			continue
		}
		err := file(ctx, client, thread, label, reply)
		if concernsOneThread(err) {
			example.Printf(w, "left alone: %v\n", err)
			continue
		}
		if err != nil {
			return err
		}
	}
	if !apply {
		example.Printf(w, "Nothing was changed. Add -apply to do this.\n")
	}
	return nil
}

func concernsOneThread(err error) bool {
	return errors.Is(err, gmailmcp.ErrInvalidArgument) || errors.Is(err, gmailmcp.ErrNotFound)
}

func threadsWithDrafts(ctx context.Context, client *gmailmcp.Client) (map[string]bool, error) {
	ids := map[string]bool{}
	for draft, err := range client.Drafts(ctx, &gmailmcp.ListDraftsRequest{View: gmailmcp.DraftViewMetadataOnly}) {
		if err != nil {
			return nil, err // Even a withheld draft could be one of ours.
		}
		ids[draft.ThreadID] = true
	}
	return ids, nil
}

func findInvoices(ctx context.Context, client *gmailmcp.Client, w io.Writer) ([]*gmailmcp.Thread, error) {
	var threads []*gmailmcp.Thread
	for thread, err := range client.FetchThreads(ctx, &gmailmcp.FetchThreadsRequest{Query: query, MessageFormat: gmailmcp.FormatMinimal}) {
		switch {
		case thread == nil && !errors.Is(err, gmailmcp.ErrWithheld):
			return nil, err
		case err != nil:
			example.Printf(w, "left alone: %v\n", err)
		case len(thread.Messages) > 0:
			threads = append(threads, thread)
		}
	}
	return threads, nil
}

// file drafts before it archives, so that a run that dies midway is finished by the next.
func file(ctx context.Context, client *gmailmcp.Client, thread *gmailmcp.Thread, label *gmailmcp.Label, reply bool) error {
	if reply {
		last := thread.Messages[len(thread.Messages)-1]
		draft := &gmailmcp.CreateDraftRequest{ReplyToMessageID: last.ID, To: []string{last.Sender}, Body: "Thank you, the invoice has arrived."}
		if _, err := client.CreateDraft(ctx, draft); err != nil {
			return err
		}
	}
	// By message, not by thread: mail that came since we read stays in the inbox.
	for _, m := range thread.Messages {
		change := &gmailmcp.UpdateMessageLabelsRequest{MessageID: m.ID, AddLabelIDs: []string{label.LabelID}, RemoveLabelIDs: []string{gmailmcp.LabelInbox}}
		if _, err := client.UpdateMessageLabels(ctx, change); err != nil {
			return err
		}
	}
	return nil
}
