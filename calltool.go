package gmailmcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"gmailmcp.example/gmailmcp/internal/catalog"
	"gmailmcp.example/gmailmcp/internal/fault"
	"gmailmcp.example/gmailmcp/internal/mcp"
	"gmailmcp.example/gmailmcp/internal/scalar"
)

// A Tool describes one of the endpoint's tools, as a model needs it.
type Tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitzero"`
	InputSchema  json.RawMessage `json:"inputSchema,omitzero"`
	OutputSchema json.RawMessage `json:"outputSchema,omitzero"`
	// ReadOnly is false for a tool that this package does not know.
	ReadOnly bool `json:"readOnly,omitzero"`
}

// ListTools returns the tools that the endpoint offers and the client's options
// allow. It needs no token, so it proves nothing about one.
func (c *Client) ListTools(ctx context.Context) ([]*Tool, error) {
	offered := listing[mcp.Tool]{
		origin: catalog.Call{Tool: catalog.ListTools},
		id:     func(t *mcp.Tool) string { return t.Name },
		fetch:  fetchTools,
	}
	var allowed []*Tool
	for t, err := range offered.all(ctx, c) {
		if err != nil {
			return nil, err
		}
		if tool := catalog.Find(t.Name); c.permit(tool) == nil {
			allowed = append(allowed, &Tool{
				Name:         t.Name,
				Description:  t.Description,
				InputSchema:  json.RawMessage(t.InputSchema),
				OutputSchema: json.RawMessage(t.OutputSchema),
				ReadOnly:     !tool.Writes(),
			})
		}
	}
	return allowed, nil
}

func fetchTools(ctx context.Context, c *Client, cursor string) (page[mcp.Tool], error) {
	list := func(ctx context.Context, endpoint *mcp.Client, _ call) (*mcp.ToolPage, error) {
		return mcp.ListTools(ctx, endpoint, cursor)
	}
	res, err := perform(ctx, c, catalog.Call{Tool: catalog.ListTools}, nil, list)
	if err != nil {
		return page[mcp.Tool]{}, err
	}
	return page[mcp.Tool]{items: res.Tools, next: res.NextCursor}, nil
}

// CallTool calls a tool by name, behind the same checks, guards and policies as
// the typed methods. It is for a model's tool calls and for tools that Google
// adds later. Package agent gives a model far smaller tools and results.
//
// The arguments and the result follow encoding/json, json.RawMessage included.
// Either may be nil. Dates may come in any of the endpoint's forms. No default
// is added to the arguments, so the endpoint's own apply.
//
// A write rejects an argument that this package does not know. An unknown tool
// counts as a write that is not safe to repeat.
func (c *Client) CallTool(ctx context.Context, name string, args, result any) error {
	tool := catalog.Find(name)
	if err := c.permit(tool); err != nil {
		return withTool(name, err)
	}
	if !toolName.MatchString(name) {
		return withTool(name, invalid("name", "is not the name of a tool"))
	}
	if v := reflect.ValueOf(result); result != nil && (v.Kind() != reflect.Pointer || v.IsNil()) {
		return withTool(name, invalid("result", "must be a pointer to a value, or nil"))
	}
	arguments, req, err := readArguments(tool, args)
	if err != nil {
		return &Error{Tool: name, Kind: ErrInvalidArgument, Message: "arguments", Err: err}
	}
	raw, err := c.callByName(ctx, catalog.Call{Tool: tool, Arguments: arguments}, req)
	if err != nil {
		return err
	}
	if err := decodeResult(*raw, result); err != nil {
		// A write has run by now, so this must not pass for a plain failure.
		message := "the tool's result does not fit the value given for it"
		return newError(tool, &fault.Verdict{Kind: ErrProtocol, Message: message, Cause: err, MayHaveRun: tool.Writes()}, nil)
	}
	return nil
}

var toolName = regexp.MustCompile(`^[\w.-]{1,128}$`)

// callByName sends a mail as its typed request has it, with bare addresses. Any
// other arguments are sent as they came, once the typed request is valid.
func (c *Client) callByName(ctx context.Context, given catalog.Call, req request) (*jsontext.Value, error) {
	if mail, ok := req.(composer); ok {
		return compose[jsontext.Value](ctx, c, given.Tool.Name, mail)
	}
	if _, err := c.prepare(given.Tool, req); err != nil {
		return nil, err
	}
	return perform(ctx, c, given, nil, callTool[jsontext.Value])
}

// readArguments returns the arguments as a JSON object and as the tool's typed request.
func readArguments(tool *catalog.Tool, args any) ([]byte, request, error) {
	arguments, err := marshalArguments(args)
	if err != nil {
		return nil, nil, err
	}
	req := newRequest(tool.Name)
	// The endpoint may read a name that we do not, such as draft_id, and so
	// act on something that no guard has seen.
	strict := jsonv2.RejectUnknownMembers(tool.Writes() && tool.Known())
	return arguments, req, jsonv2.Unmarshal(arguments, req, strict)
}

func marshalArguments(args any) ([]byte, error) {
	if raw, ok := args.(json.RawMessage); ok && len(bytes.TrimSpace(raw)) == 0 {
		args = nil // This is how models call a tool that takes nothing.
	}
	data, err := json.Marshal(args)
	switch {
	case err != nil:
		return nil, err
	case string(data) == "null":
		return []byte("{}"), nil
	case data[0] != '{':
		return nil, errors.New("not a JSON object; give JSON text as a json.RawMessage")
	}
	return data, nil
}

// newRequest returns the type that a tool's arguments are checked as.
func newRequest(tool string) request {
	switch tool {
	case "search_threads":
		return new(SearchThreadsRequest)
	case "get_thread":
		return new(GetThreadRequest)
	case "label_thread", "unlabel_thread":
		return new(threadLabels)
	case "trash_thread", "untrash_thread", "mark_thread_spam", "unmark_thread_spam":
		return new(oneThread)
	case "apply_sensitive_thread_label":
		return new(sensitiveThread)
	case "get_message":
		return new(GetMessageRequest)
	case "update_message_labels":
		return new(UpdateMessageLabelsRequest)
	case "label_message", "unlabel_message":
		return new(messageLabels)
	case "trash_message", "untrash_message", "mark_message_spam", "unmark_message_spam":
		return new(oneMessage)
	case "apply_sensitive_message_label":
		return new(sensitiveMessage)
	case "list_drafts":
		return new(ListDraftsRequest)
	case "get_draft":
		return new(GetDraftRequest)
	case "create_draft":
		return new(CreateDraftRequest)
	case "update_draft":
		return new(UpdateDraftRequest)
	case "send_message":
		return new(SendMessageRequest)
	case "reply":
		return new(ReplyRequest)
	case "forward":
		return new(ForwardRequest)
	case "create_label":
		return new(CreateLabelRequest)
	case "update_label":
		return new(UpdateLabelRequest)
	case "create_filter":
		return new(CreateFilterRequest)
	case "list_filters":
		return new(ListFiltersRequest)
	}
	return new(noArguments)
}

func decodeResult(raw jsontext.Value, result any) error {
	if len(raw) == 0 {
		raw = jsontext.Value("{}")
	}
	switch out := result.(type) {
	case nil:
		return nil
	case *json.RawMessage:
		*out = json.RawMessage(raw)
		return nil
	}
	return jsonv2.Unmarshal(raw, result, callerDecoding)
}

// callerDecoding is encoding/json's behaviour, with the endpoint's dates.
var callerDecoding = jsonv2.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	jsonv2.WithUnmarshalers(jsonv2.JoinUnmarshalers(
		scalar.Dates,
		jsonv2.UnmarshalFunc(func(data []byte, n *json.Number) error { return json.Unmarshal(data, n) }),
	)),
)
