package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/tiktoken-go/tokenizer"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
)

const (
	labelName = "Answered"
	replyText = "Thank you, that solved it."
)

// A cost is the tokens of each step, arguments and results together.
type cost struct{ definitions, search, read, write, requests int }

func (c cost) total() int { return c.definitions + c.search + c.read + c.write }

// A round searches, reads a thread, drafts a reply to all and labels the thread.
type round struct {
	ctx     context.Context
	client  *gmailmcp.Client
	newest  *gmailmcp.Message // of the thread
	labelID string
	sum     *cost
	err     error // of all steps
}

// endpointRound leaves every option at its default. Its reply uses the client's
// replyAll, so the model does not even spell out the recipients.
func endpointRound(r *round) {
	call := func(name, arguments string) int {
		var result json.RawMessage
		err := r.client.CallTool(r.ctx, name, json.RawMessage(arguments), &result)
		return r.count(name+arguments+string(result), err)
	}
	tools, err := r.client.ListTools(r.ctx)
	r.sum.definitions += r.count(definitions(tools), err)
	r.sum.search += call("search_threads", `{}`)
	r.sum.read += call("get_thread", fmt.Sprintf(`{"threadId":%q}`, r.newest.ThreadID))
	r.sum.write += call("create_draft", fmt.Sprintf(`{"replyToMessageId":%q,"replyAll":true,"body":%q}`, r.newest.ID, replyText))
	r.sum.write += call("list_labels", `{}`)
	r.sum.write += call("label_thread", fmt.Sprintf(`{"threadId":%q,"labelIds":[%q]}`, r.newest.ThreadID, r.labelID))
}

// agentRound has all the tools, and gives every argument, as a strict mode does.
func agentRound(r *round) {
	tools := agent.New(r.client, agent.Options{Access: agent.Label | agent.Draft | agent.Send})
	call := func(name, arguments string) int {
		result, err := tools.Call(r.ctx, name, json.RawMessage(arguments))
		if strings.Contains(result, "[Cut to fit") {
			err = errors.New(name + " was cut, so the rounds cannot be compared")
		}
		return r.count(name+arguments+result, err)
	}
	const reply = `{"to":[],"cc":[],"subject":"","body":%q,"reply_to_id":%q,"reply_all":true,"draft_id":""}`
	r.sum.definitions += r.count(definitions(tools.Tools()), nil)
	r.sum.search += call("search_mail", `{"query":"","limit":0}`)
	r.sum.read += call("read_thread", fmt.Sprintf(`{"id":%q}`, r.newest.ThreadID))
	r.sum.write += call("write_draft", fmt.Sprintf(reply, replyText, r.newest.ThreadID))
	r.sum.write += call("change_labels", fmt.Sprintf(`{"ids":[%q],"add":[%q],"remove":[]}`, r.newest.ThreadID, labelName))
}

// definitions returns the tools as compact JSON, without the output schemas,
// which providers do not take.
func definitions(tools []*gmailmcp.Tool) string {
	for _, tool := range tools {
		tool.OutputSchema = nil
	}
	data, _ := json.Marshal(tools) // The schemas are valid JSON.
	return string(data)
}

var o200k = sync.OnceValues(func() (tokenizer.Codec, error) { return tokenizer.Get(tokenizer.O200kBase) })

// count returns the tokens of a step's text, and notes the step's error.
func (r *round) count(text string, stepErr error) int {
	codec, err := o200k()
	tokens := 0
	if err == nil {
		tokens, err = codec.Count(text)
	}
	r.err = errors.Join(r.err, stepErr, err)
	return tokens
}
