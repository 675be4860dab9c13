// Readme is the program in the README, here so that it is compiled and run.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func main() {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{Sender: "ann@example.com", PlaintextBody: "Lunch on Friday?"})

	// For Gmail, pass option.WithTokenSource(...) instead.
	if err := printUnread(context.Background(), box.ClientOptions()...); err != nil {
		log.Fatal(err)
	}
}

func printUnread(ctx context.Context, opts ...option.ClientOption) error {
	// Gmail asks a person before it shows mail from outside.
	approver := gmailmcp.WithApprover(gmailmcp.TerminalApprover(os.Stdin, os.Stderr))
	client, err := gmailmcp.NewClient(ctx, append(opts, approver)...)
	if err != nil {
		return err
	}
	for thread, err := range client.FetchThreads(ctx, &gmailmcp.FetchThreadsRequest{Query: "is:unread"}) {
		if errors.Is(err, gmailmcp.ErrWithheld) {
			log.Print(err) // Gmail kept some mail back. The rest has been printed.
			continue
		}
		if err != nil {
			return err
		}
		for _, m := range thread.Messages {
			fmt.Printf("%q: %q\n", m.Sender, m.PlaintextBody)
		}
	}
	return nil
}
