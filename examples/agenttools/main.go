// Agenttools gives a model read-only Gmail tools, with no vendor's SDK. A script
// stands in for the model: put a call of yours in its place.
package main

import (
	"context"
	"encoding/json"
	"io"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/mailtext"
)

func main() {
	example.Main(gmailmcp.ScopeReadonly, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
		return run(ctx, client, w, script)
	})
}

type toolCall struct {
	Name      string
	Arguments json.RawMessage
}

// A model picks the next call from the tools and the results so far, or nil to stop.
type model func(tools []*gmailmcp.Tool, results []string) *toolCall

const maxTurns = 20

func run(ctx context.Context, client *gmailmcp.Client, w io.Writer, next model) error {
	tools, err := client.ListTools(ctx) // A read-only client lists only reads.
	if err != nil {
		return err
	}
	for _, tool := range tools {
		example.Printf(w, "tool %s\n", tool.Name)
	}
	var results []string
	for range maxTurns {
		call := next(tools, results)
		if call == nil {
			break
		}
		result, err := execute(ctx, client, call)
		if err != nil {
			result = "error: " + err.Error() // The hint in it helps a model too.
		}
		results = append(results, result)
		example.Printf(w, "\n> %s %s\n", call.Name, string(call.Arguments))
		example.Indent(w, "  ", result)
	}
	return ctx.Err()
}

func execute(ctx context.Context, client *gmailmcp.Client, call *toolCall) (string, error) {
	if call.Name == "get_thread" { // As text, a thread takes far less of the context.
		var thread gmailmcp.Thread
		err := client.CallTool(ctx, call.Name, call.Arguments, &thread)
		return mailtext.Thread(&thread, mailtext.Options{MaxBytes: 16 << 10}), err
	}
	var result json.RawMessage
	err := client.CallTool(ctx, call.Name, call.Arguments, &result)
	return string(result), err
}

// script finds the newest thread, reads it, and then oversteps.
func script(_ []*gmailmcp.Tool, results []string) *toolCall {
	if len(results) == 0 {
		return &toolCall{"search_threads", json.RawMessage(`{"query":"in:inbox","pageSize":1,"view":"THREAD_VIEW_IDS_ONLY"}`)}
	}
	var found struct{ Threads []struct{ ID string } }
	if json.Unmarshal([]byte(results[0]), &found) != nil || len(found.Threads) == 0 || len(results) > 2 {
		return nil
	}
	arguments, _ := json.Marshal(map[string]string{"threadId": found.Threads[0].ID})
	return &toolCall{[]string{"get_thread", "trash_thread"}[len(results)-1], arguments}
}
