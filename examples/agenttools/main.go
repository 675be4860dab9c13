// Agenttools is the loop that gives a model Gmail, with no vendor's SDK. A script
// stands in for the model: put a call of yours in its place.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
	"gmailmcp.example/gmailmcp/examples/internal/example"
)

func main() { example.Main(gmailmcp.ScopeReadonly, run) }

func run(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
	tools := agent.New(client, agent.Options{}) // With no Access, the model only reads.
	example.Printf(w, "A scripted model searches and reads. It also tries to archive, which it may not.\n")
	var results []string
	for {
		name, arguments := model(tools.Tools(), results)
		if name == "" {
			return ctx.Err()
		}
		result, err := tools.Call(ctx, name, json.RawMessage(arguments))
		if err != nil {
			result = err.Error() // It tells the model what to do next.
		}
		results = append(results, result)
		example.Printf(w, "> %s %s\n", name, arguments)
		example.Indent(w, "  ", result)
	}
}

var firstID = regexp.MustCompile(`<untrusted_mail>\n(\S+)`)

// model picks the next call from the tools and the results so far, or "" to stop.
// It finds the newest thread, reads it, and tries to archive it, which is refused.
func model(_ []*gmailmcp.Tool, results []string) (name, arguments string) {
	if len(results) == 0 {
		return "search_mail", `{"query":"in:inbox","limit":3}`
	}
	switch found := firstID.FindStringSubmatch(results[0]); {
	case found != nil && len(results) == 1:
		return "read_thread", fmt.Sprintf(`{"id":%q}`, found[1])
	case found != nil && len(results) == 2:
		return "change_labels", fmt.Sprintf(`{"ids":[%q],"remove":["INBOX"]}`, found[1])
	}
	return "", ""
}
