// Agenttools gives a model read-only Gmail tools, with no vendor's SDK. A script
// stands in for the model: put a call of yours in its place.
package main

import (
	"context"
	"encoding/json"
	"errors"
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

const maxTurns, maxResultBytes = 20, 32 << 10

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

// execute gives mail as text, which takes far less of the context than JSON.
func execute(ctx context.Context, client *gmailmcp.Client, call *toolCall) (string, error) {
	var thread gmailmcp.Thread
	var result any
	switch call.Name {
	case "get_thread":
		result = &thread
	case "get_message":
		thread.Messages = []*gmailmcp.Message{{}}
		result = thread.Messages[0]
	default:
		return executeAsJSON(ctx, client, call)
	}
	if err := client.CallTool(ctx, call.Name, call.Arguments, result); err != nil {
		return "", err
	}
	return mailtext.Thread(&thread, mailtext.Options{MaxBytes: maxResultBytes}), nil
}

func executeAsJSON(ctx context.Context, client *gmailmcp.Client, call *toolCall) (string, error) {
	var result json.RawMessage
	if err := client.CallTool(ctx, call.Name, call.Arguments, &result); err != nil {
		return "", err
	}
	if len(result) > maxResultBytes {
		return "", errors.New("the result is too long; ask for a smaller page, view or format")
	}
	return string(result), nil
}

// script finds the newest thread, reads it, and then tries to trash it, which is refused.
func script(_ []*gmailmcp.Tool, results []string) *toolCall {
	switch len(results) {
	case 0:
		return &toolCall{Name: "search_threads", Arguments: json.RawMessage(`{"pageSize":1,"view":"THREAD_VIEW_IDS_ONLY"}`)}
	case 1:
		return callOnFirstThread("get_thread", results[0])
	case 2:
		return callOnFirstThread("trash_thread", results[0])
	default:
		return nil
	}
}

func callOnFirstThread(tool, searchResult string) *toolCall {
	var found struct{ Threads []struct{ ID string } }
	if json.Unmarshal([]byte(searchResult), &found) != nil || len(found.Threads) == 0 {
		return nil
	}
	arguments, _ := json.Marshal(map[string]string{"threadId": found.Threads[0].ID})
	return &toolCall{Name: tool, Arguments: arguments}
}
