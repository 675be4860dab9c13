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

	"gmailmcp.example/gmailmcp/internal/mcp"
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

// ListTools returns the tools that the endpoint offers: with [WithReadOnly],
// only those that read. It needs no token, so it proves nothing about one.
func (c *Client) ListTools(ctx context.Context) ([]*Tool, error) {
	const method = "tools/list"
	offered := listing[*mcp.Tool]{tool: method, id: func(t *mcp.Tool) string { return t.Name }}
	offered.fetch = func(cursor string) (p page[*mcp.Tool], _ error) {
		op := &operation{Client: c, name: method, tool: tool{effect: reads}}
		op.exchange = func(ctx context.Context) error {
			res, err := mcp.ListTools(ctx, &c.mcp, cursor)
			if err == nil {
				p.items, p.next = res.Tools, res.NextCursor
			}
			return err
		}
		if _, e := op.persist(ctx); e != nil {
			return p, op.fail(e)
		}
		return p, nil
	}

	var list []*Tool
	for t, err := range offered.all {
		if err != nil {
			return nil, err
		}
		if readOnly := !toolNamed(t.Name).writes(); readOnly || !c.readOnly {
			list = append(list, &Tool{t.Name, t.Description, json.RawMessage(t.InputSchema), json.RawMessage(t.OutputSchema), readOnly})
		}
	}
	return list, nil
}

// CallTool calls a tool by name, behind the same guards as the typed methods.
// It is for a model's tool calls and for tools that Google adds later.
//
// The arguments and the result follow encoding/json, json.RawMessage included.
// Either may be nil. Dates may come in any of the endpoint's forms. No default
// is added to the arguments, so the endpoint's own apply.
//
// A write refuses an argument that this package does not know, and nothing
// skips the check of [Client.UpdateDraft]. An unknown tool counts as a write
// that is not safe to repeat.
func (c *Client) CallTool(ctx context.Context, name string, args, result any) error {
	op := c.newOperation(name)
	raw, err := run[jsontext.Value](ctx, op, untyped{args, result})
	if err != nil || result == nil {
		return err
	}
	if len(*raw) == 0 {
		*raw = jsontext.Value("{}")
	}
	if out, ok := result.(*json.RawMessage); ok {
		*out = json.RawMessage(*raw)
		return nil
	}
	if err := jsonv2.Unmarshal(*raw, result, callerDecoding); err != nil {
		// A write has run by now, so this must not pass for a plain failure.
		op.uncertain = op.tool.writes()
		return op.fail(&Error{kind: ErrProtocol, Message: "the tool's result does not fit the value given for it", cause: err})
	}
	return nil
}

// callerDecoding is encoding/json's behaviour, with the endpoint's dates.
var callerDecoding = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv2.WithUnmarshalers(jsonv2.JoinUnmarshalers(dates,
	jsonv2.UnmarshalFunc(func(data []byte, n *json.Number) error { return json.Unmarshal(data, n) }))))

// untyped is what CallTool was given.
type untyped struct{ args, result any }

// verbatim is arguments that are checked as a typed request but sent as they came.
type verbatim struct {
	request
	arguments []byte
}

var toolName = regexp.MustCompile(`^[\w.-]{1,128}$`)

func (untyped) check() *Error { return nil }

// resolve turns the arguments into a request that can be checked.
func (u untyped) resolve(name string, t tool) (request, *Error) {
	if !toolName.MatchString(name) {
		return nil, invalid("name", "is not the name of a tool")
	}
	if v := reflect.ValueOf(u.result); u.result != nil && (v.Kind() != reflect.Pointer || v.IsNil()) {
		return nil, invalid("result", "must be a pointer to a value, or nil")
	}
	arguments, err := u.marshal()
	if err != nil {
		return nil, &Error{kind: ErrInvalidArgument, Message: "arguments", cause: err}
	}
	var typed request = new(noArguments)
	if t.newRequest != nil {
		typed = t.newRequest()
	}
	// The endpoint may read a name that we do not, such as draft_id, and so
	// act on something that no guard has seen.
	strict := jsonv2.RejectUnknownMembers(t.writes() && t.newRequest != nil)
	if err := jsonv2.Unmarshal(arguments, typed, strict); err != nil {
		return nil, &Error{kind: ErrInvalidArgument, Message: "arguments", cause: err}
	}
	if _, ok := typed.(composer); ok {
		return typed, nil // It is sent as its check leaves it, with bare addresses.
	}
	return verbatim{typed, arguments}, nil
}

func (u untyped) marshal() ([]byte, error) {
	if raw, ok := u.args.(json.RawMessage); ok && len(bytes.TrimSpace(raw)) == 0 {
		u.args = nil // how models call a tool that takes nothing
	}
	data, err := json.Marshal(u.args)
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
