// Anthropic has Claude carry out a request on a mailbox. It needs ANTHROPIC_API_KEY.
//
//	go run ./anthropic -mail export.mbox -write "Draft an answer to Ann's last mail"
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/packages/param"

	"gmailmcp.example/gmailmcp/agent"
	"gmailmcp.example/gmailmcp/peers/internal/account"
)

const maxTurns = 30

func main() {
	model := flag.String("model", anthropic.ModelClaudeSonnet5_5, "the model's `name`")
	account.Answer(func(ctx context.Context, tools *agent.Toolset, request string) (string, error) {
		return ask(ctx, anthropic.NewClient(), *model, tools, request)
	})
}

func ask(ctx context.Context, client anthropic.Client, model string, tools *agent.Toolset, request string) (string, error) {
	params := anthropic.MessageNewParams{
		Model:     model,
		MaxTokens: 4096,
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(request))},
	}
	for _, tool := range tools.Tools() {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        tool.Name,
			Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.InputSchema),
			Strict:      anthropic.Bool(true),
		}})
	}

	for range maxTurns {
		reply, err := client.Messages.New(ctx, params)
		if err != nil {
			return "", err
		}
		if reply.StopReason == anthropic.StopReasonMaxTokens { // Its last call may hold half a mail.
			return "", errors.New("the model's reply was cut short")
		}
		var answer strings.Builder
		var results []anthropic.ContentBlockParamUnion
		for _, block := range reply.Content {
			answer.WriteString(block.Text)
			if block.Type == "tool_use" {
				text, err := tools.Call(ctx, block.Name, block.Input)
				if err != nil {
					text = err.Error()
				}
				results = append(results, anthropic.NewToolResultBlock(block.ID, text, err != nil))
			}
		}
		if len(results) == 0 {
			return answer.String(), nil
		}
		params.Messages = append(params.Messages, reply.ToParam(), anthropic.NewUserMessage(results...))
	}
	return "", fmt.Errorf("the model has not finished after %d turns", maxTurns)
}
