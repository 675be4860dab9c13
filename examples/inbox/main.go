// Inbox lists recent threads and prints the newest. It uses only the public
// API, so a program of your own can start as a copy of this folder.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/mailtext"
)

func main() {
	flag.Parse()
	if err := run(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, mailtext.Printable(err.Error()))
		os.Exit(1)
	}
}

func run(ctx context.Context, w io.Writer) error {
	opts, err := account(ctx)
	if err != nil {
		return err
	}
	// Gmail asks a person before it shows mail from outside.
	approver := gmailmcp.WithApprover(gmailmcp.TerminalApprover(os.Stdin, os.Stderr))
	client, err := gmailmcp.NewClient(ctx, append(opts, approver, gmailmcp.WithReadOnly())...)
	if err != nil {
		return err
	}

	page, err := client.SearchThreads(ctx, &gmailmcp.SearchThreadsRequest{PageSize: 10, View: gmailmcp.ThreadViewSummary})
	if err != nil {
		return err
	}
	text := mailtext.Options{Location: time.Local}
	fmt.Fprintln(w, mailtext.Previews(page.Threads, text))
	if page.OmittedContent != nil {
		fmt.Fprintln(w, "Gmail withheld some threads.")
	}
	if len(page.Threads) == 0 {
		return nil
	}
	thread, err := client.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: page.Threads[0].ID}) // A search gives no bodies.
	if err != nil {
		return err
	}
	fmt.Fprint(w, mailtext.Thread(thread, text))
	return nil
}
