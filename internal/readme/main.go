// Readme is the program in the README, here so that it is compiled and run.
package main

import (
	"context"
	"fmt"
	"log"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func main() {
	ctx, box := context.Background(), gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{Sender: "ann@example.com", PlaintextBody: "Lunch on Friday?"})

	// For Gmail, pass option.WithTokenSource(...) instead.
	client, err := gmailmcp.NewClient(ctx, box.ClientOptions()...)
	if err != nil {
		log.Fatal(err)
	}
	for thread, err := range client.FetchThreads(ctx, &gmailmcp.FetchThreadsRequest{Query: "is:unread"}) {
		if err != nil {
			log.Fatal(err) // ErrWithheld, at the end, if Gmail kept mail back
		}
		for _, m := range thread.Messages {
			fmt.Printf("%q: %q\n", m.Sender, m.PlaintextBody)
		}
	}
}
