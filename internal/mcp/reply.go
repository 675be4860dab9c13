package mcp

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decoding returns the options that replies are read with, given the caller's
// own unmarshalers. Mail is messy: one broken character must not cost a page.
func Decoding(own *json.Unmarshalers) json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.WithUnmarshalers(json.JoinUnmarshalers(pooledStrings, own)))
}

type response[T any] struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Result  *result[T]     `json:"result"`
	Error   *status        `json:"error"`
}

type result[T any] struct {
	ResultType string      `json:"resultType"`
	IsError    bool        `json:"isError"`
	Payload    *payload[T] `json:"structuredContent"`
	Content    []struct {
		Type string `json:"type"`
		Text span   `json:"text"`
	} `json:"content"`
	Meta struct {
		Error *status `json:"google.com/error"`
	} `json:"_meta"`
	elicitation
	ToolPage
}

const inputRequired = "input_required"

// A payload is a tool's result, or the question that Google puts in its place.
type payload[T any] struct {
	Value         T                   `json:",embed"`
	InputRequired *wrappedElicitation `json:"inputRequiredResult"`
}

// A span is where a value lies in the reply. The text block mostly repeats the
// structured result, so it is decoded only if it turns out to be needed.
type span struct{ start, end int64 }

func (s *span) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	s.end = dec.InputOffset()
	s.start = s.end - int64(len(value))
	return err
}

// An expectation is what a response is checked against.
type expectation struct {
	id       int64
	success  bool // by its HTTP status
	decoding json.Options
}

// decode reads one JSON-RPC message. It is not ours if it is a notification or
// belongs to another call, which is normal in a stream.
func decode[T any](data []byte, expect expectation) (res *result[T], failure *Error, ours bool) {
	var r response[T]
	err := json.Unmarshal(data, &r, expect.decoding)
	if err == nil {
		return r.outcome(data, expect)
	}
	// A payload of the wrong shape must not hide what stands beside it.
	var rest response[struct{}]
	if json.Unmarshal(data, &rest, expect.decoding) == nil {
		if _, failure, ours := rest.outcome(data, expect); failure != nil {
			return nil, failure, ours
		}
	}
	return nil, undecodable(data, err), true
}

func (r *response[T]) outcome(data []byte, expect expectation) (res *result[T], failure *Error, ours bool) {
	// A server that turns a request away may not have read its id.
	anonymous := len(r.ID) == 0 || r.ID.Kind() == 'n'
	matches := string(r.ID) == strconv.FormatInt(expect.id, 10)
	native := r.JSONRPC == rpcVersion && (matches || anonymous)
	switch {
	case r.Method != "":
		return nil, malformed("the reply is a request or a notification, not a response", nil), false
	case expect.success && !anonymous && !matches:
		return nil, malformed("the reply belongs to another call", nil), false
	case r.Error != nil:
		failure = r.Error.failure()
		failure.Foreign = !native
		return nil, failure, true
	case r.Result == nil:
		return nil, malformed("the reply holds neither a result nor an error", nil), !anonymous
	case r.Result.isFailure() || !expect.success:
		failure = r.Result.failure(data)
		// An error status around a good result is no refusal.
		refusal := r.Result.isFailure() || failure.ToolList
		failure.Foreign = !native || !refusal
		return nil, failure, true
	case anonymous:
		return nil, malformed("the reply has no id", nil), false
	}
	return r.Result, r.Result.complete(data, expect.decoding), true
}

func (r *result[T]) isFailure() bool { return r.IsError || r.Meta.Error != nil }

func (r *result[T]) failure(data []byte) *Error {
	e := cmp.Or(r.Meta.Error, &status{}).failure()
	text := r.text(data)
	defer text.release()
	e.Message = cmp.Or(string(text.data), e.Message)
	e.ToolList = r.Tools != nil
	return e
}

// complete checks the type of the result, and takes the payload from the text
// block if that is the only copy.
func (r *result[T]) complete(data []byte, decoding json.Options) *Error {
	if r.ResultType != "" && r.ResultType != "complete" && r.ResultType != inputRequired {
		return malformed(fmt.Sprintf("unknown resultType %q", r.ResultType), nil)
	}
	if r.Payload != nil || r.ResultType == inputRequired {
		return nil
	}
	text := r.text(data)
	defer text.release()
	if len(text.data) == 0 {
		return nil
	}
	if err := json.Unmarshal(text.data, &r.Payload, decoding); err != nil {
		return undecodable(text.data, err)
	}
	return nil
}

// text returns the first text of the content, which may be empty.
func (r *result[T]) text(data []byte) *block {
	for _, c := range r.Content {
		if c.Type == "text" {
			return unquote(data[c.Text.start:c.Text.end])
		}
	}
	return borrow(0)
}

// undecodable quotes a page or prose, but not JSON, which may be mail.
func undecodable(data []byte, err error) *Error {
	switch data = bytes.TrimSpace(data); {
	case len(data) == 0:
		return malformed("the reply is empty", nil)
	case data[0] == '{':
		return malformed("the reply's JSON is broken or of the wrong shape", err)
	}
	return malformed(excerpt(data), nil)
}
