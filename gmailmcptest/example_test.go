package gmailmcptest_test

import (
	"context"
	"errors"
	"fmt"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func Example() {
	ctx, box := context.Background(), gmailmcptest.NewServer()
	defer box.Close()
	client, err := gmailmcp.NewClient(ctx, box.ClientOptions()...)
	if err != nil {
		panic(err)
	}

	mail := box.AddMessage(gmailmcp.Message{Sender: "ann@example.com", Subject: "Lunch"}) // Fill it,
	box.FailNext("reply", gmailmcptest.LostReply())                                       // make it fail,
	_, err = client.Reply(ctx, &gmailmcp.ReplyRequest{MessageID: mail.ID, Body: "Gladly."})
	fmt.Println(errors.Is(err, gmailmcp.ErrOutcomeUnknown), box.Sent()[0].Subject) // and inspect it.
	// Output: true Re: Lunch
}
