// Mcpserver serves the toolset over standard input and output, to an MCP host in
// any language. Gmail's questions go to the host's user.
//
//	go build ./mcpserver && ./mcpserver -secret client_secret.json -write
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
	"gmailmcp.example/gmailmcp/mailtext"
	"gmailmcp.example/gmailmcp/peers/internal/account"
)

func main() {
	flag.Parse()
	ctx := context.Background()
	tools, err := account.Toolset(ctx)
	if err != nil {
		log.Fatal(err)
	}
	if err := newServer(tools).Run(ctx, &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func newServer(tools *agent.Toolset) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "gmail", Version: "1"}, nil)
	for _, tool := range tools.Tools() {
		server.AddTool(&mcp.Tool{
			Name:        tool.Name,
			Description: tool.Description,
			InputSchema: tool.InputSchema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly},
		}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return call(ctx, tools, req)
		})
	}
	return server
}

func call(ctx context.Context, tools *agent.Toolset, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ctx, err := withAnswer(ctx, req.Params)
	if err != nil {
		return nil, err
	}
	text, err := tools.Call(ctx, req.Params.Name, req.Params.Arguments)
	if e, ok := errors.AsType[*gmailmcp.Error](err); ok && e.Approval != nil && canAsk(req) {
		return question(e.Approval)
	}
	if err != nil {
		text = err.Error()
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}, nil
}

func canAsk(req *mcp.CallToolRequest) bool {
	capabilities := req.ClientCapabilities()
	return capabilities != nil && capabilities.Elicitation != nil
}

// question has the host ask its user, and then repeat the call with the approval as its state.
func question(approval *gmailmcp.Approval) (*mcp.CallToolResult, error) {
	choice := &jsonschema.Schema{Type: "string"}
	for _, option := range approval.Options {
		choice.Enum = append(choice.Enum, string(option.Choice))
	}
	form := &mcp.ElicitParams{
		Message:         mailtext.Printable(approval.Question + "\n" + approval.Detail),
		RequestedSchema: &jsonschema.Schema{Type: "object", Required: []string{"choice"}, Properties: map[string]*jsonschema.Schema{"choice": choice}},
	}
	state, err := json.Marshal(approval)
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"approval": form}, RequestState: string(state)}, err
}

func withAnswer(ctx context.Context, params *mcp.CallToolParamsRaw) (context.Context, error) {
	answer, ok := params.InputResponses["approval"].(*mcp.ElicitResult)
	if !ok {
		return ctx, nil
	}
	var approval gmailmcp.Approval
	if err := json.Unmarshal([]byte(params.RequestState), &approval); err != nil {
		return nil, fmt.Errorf("the request's state: %w", err)
	}
	choice := gmailmcp.DenyOnce
	if chosen, ok := answer.Content["choice"].(string); ok && answer.Action == "accept" {
		choice = gmailmcp.Choice(chosen)
	}
	return gmailmcp.ContextWithAnswer(ctx, &approval, choice), nil
}
