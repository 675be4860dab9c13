package mcp

import (
	"bytes"
	"context"
	"errors"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Untyped is a result whose type is known only at run time. It is either
// decoded or raw.
type Untyped struct {
	Decoded reflect.Value // valid if the result was decoded
	Raw     jsontext.Value
}

// CallAs is [Call] for a type that is known only at run time. It decodes the
// result as a t, with the given options, in the pass that reads the reply. A
// result that is unusual or does not fit comes back raw.
func CallAs(ctx context.Context, c *Client, req *Request, t reflect.Type, options json.Options) (*Untyped, error) {
	inPlace := json.UnmarshalFromFunc(func(dec *jsontext.Decoder, p *payload[jsontext.Value]) error {
		if dec.PeekKind() != '{' {
			return errors.ErrUnsupported // The default rejects it.
		}
		target := reflect.New(t)
		p.decoded = target.Elem()
		return json.UnmarshalDecode(dec, target.Interface(), options)
	})
	withShortcut := *req
	withShortcut.shortcut = json.JoinOptions(lenient, json.WithUnmarshalers(inPlace))
	p, err := callTool[jsontext.Value](ctx, c, &withShortcut)
	if err != nil {
		return nil, err
	}
	return &Untyped{Decoded: p.decoded, Raw: p.Value}, nil
}

// unmarshal decodes a message, by the shortcut of [CallAs] if there is one and it works.
func (m *message[T]) unmarshal(data []byte, expect expectation) error {
	if expect.shortcut != nil && !mayHoldQuestion(data) {
		if json.Unmarshal(data, m, expect.shortcut) == nil {
			return nil
		}
		*m = message[T]{}
	}
	return json.Unmarshal(data, m, expect.decoding)
}

// mayHoldQuestion reports whether the payload may be an inputRequiredResult,
// which the shortcut would take for a result. Starting at a capital letter
// makes the search quick.
func mayHoldQuestion(data []byte) bool {
	return bytes.Contains(data, []byte("RequiredResult"))
}
