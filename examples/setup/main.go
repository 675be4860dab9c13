// Setup signs in, makes the cheapest call that needs a token, and prints
// "ready" or the one thing to fix.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
)

func main() {
	example.Main(gmailmcp.ScopeModify, run, gmailmcp.WithRetry(gmailmcp.RetryPolicy{MaxAttempts: 2}))
}

func run(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
	_, err := client.ListLabels(ctx)
	if e, ok := errors.AsType[*gmailmcp.Error](err); ok && e.Hint != "" {
		fix := e.Hint
		e.Hint = ""
		return fmt.Errorf("not ready: %w\nTo fix: %s", e, fix)
	}
	if err != nil {
		return fmt.Errorf("not ready: %w\nSee docs/errors.md", err)
	}
	example.Printf(w, "ready\n")
	return nil
}
