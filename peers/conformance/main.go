// Conformance drives the client for the MCP conformance suite, which starts a
// server and passes its URL as the last argument. The suite needs Node 22. In peers/:
//
//	go build -o driver ./conformance
//	npx @modelcontextprotocol/conformance@0.2.0-alpha.12 client --command ./driver --spec-version 2026-07-28 --scenario tools_call
//
// The results, by scenario:
//
//   - tools_call passes, 2 of 2 checks.
//   - http-standard-headers passes, 3 of 3. The rest concern methods that the client never calls.
//   - request-metadata passes 5 of 5, but one warning makes the suite report failure.
//     Its server refuses the protocol version once and expects another try. The
//     client speaks one version, and reports the refusal as ErrProtocol.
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
