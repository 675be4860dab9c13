// Conformance drives the client for the MCP conformance suite, which starts a
// server and passes its URL as the last argument.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
)

func main() {
	if err := run(context.Background(), os.Args[len(os.Args)-1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string) error {
	token := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "not-a-real-token"})
	client, err := gmailmcp.NewClient(ctx, option.WithEndpoint(url), option.WithTokenSource(token))
	if err != nil {
		return err
	}
	tools, err := client.ListTools(ctx)
	if err != nil {
		return err
	}
	for _, tool := range tools {
		err := client.CallTool(ctx, tool.Name, map[string]int{"a": 5, "b": 3}, nil)
		// The suite's tools answer in prose, which from Gmail would be a fault.
		if e, ok := errors.AsType[*gmailmcp.Error](err); ok && e.HTTPStatus == 200 && errors.Is(err, gmailmcp.ErrProtocol) {
			log.Printf("%s: %s", tool.Name, e.Message)
		} else if err != nil {
			return err
		}
	}
	return nil
}
