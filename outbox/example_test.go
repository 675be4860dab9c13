package outbox_test

import (
	"context"
	"fmt"
	"log"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
	"gmailmcp.example/gmailmcp/outbox"
	"gmailmcp.example/gmailmcp/store"
)

func Example() {
	ctx := context.Background()
	box := gmailmcptest.NewServer()
	client, err := gmailmcp.NewClient(ctx, box.ClientOptions()...)
	if err != nil {
		log.Fatal(err)
	}
	box.FailNext("send_message", gmailmcptest.LostReply())

	out := outbox.New(client, store.Memory()) // With store.Dir, the keys outlast the process.
	mail := &gmailmcp.CreateDraftRequest{To: []string{"ann@example.com"}, Subject: "Invoice 1042", Body: "It is due on Friday."}
	for range 3 {
		if _, err := out.Send(ctx, "invoice/1042", mail); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(len(box.Sent()), "mail sent")
	// Output: 1 mail sent
}
