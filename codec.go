package gmailmcp

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"gmailmcp.example/gmailmcp/internal/mcp"
)

// encode writes a request's arguments. All its attempts send these same bytes.
func encode(req request) ([]byte, *Error) {
	if v, ok := req.(verbatim); ok {
		return v.arguments, nil
	}
	size := 256
	if m, ok := req.(composer); ok {
		// The encoder doubles a buffer that has under a quarter to spare.
		size = m.mail().encodedSize()*5/4 + 4<<10
	}
	buf := bytes.NewBuffer(make([]byte, 0, size))
	if err := json.MarshalWrite(buf, req); err != nil {
		return nil, &Error{kind: ErrInvalidArgument, cause: err}
	}
	return buf.Bytes(), nil
}

var replyDecoding = mcp.Decoding(json.JoinUnmarshalers(dates, counts))

// dates reads every form of date that the endpoint has used. Any other is
// unknown, which is no reason to lose the mail.
var dates = json.UnmarshalFromFunc(func(dec *jsontext.Decoder, t *time.Time) error {
	text, err := readScalar(dec)
	if t.UnmarshalText(text) == nil {
		return err
	}
	if millis, bad := strconv.ParseInt(string(text), 10, 64); bad == nil && millis >= firstMillis && millis < endOfTime {
		*t = time.UnixMilli(millis).UTC()
	} else {
		*t, _ = time.Parse(time.DateOnly, string(text))
	}
	return err
})

// firstMillis is in 1973. A smaller number is likelier seconds, or a date without its hyphens.
const firstMillis = 1e11

// endOfTime is the first millisecond that RFC 3339 cannot write.
var endOfTime = time.Date(10000, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli()

// counts reads an int64 from a string or a number, as protobuf's JSON allows.
var counts = json.UnmarshalFromFunc(func(dec *jsontext.Decoder, n *int64) error {
	text, err := readScalar(dec)
	*n, _ = strconv.ParseInt(string(text), 10, 64) // It is only ever an estimate.
	return err
})

func readScalar(dec *jsontext.Decoder) ([]byte, error) {
	value, err := dec.ReadValue()
	if value.Kind() == '"' && bytes.IndexByte(value, '\\') >= 0 {
		text, _ := jsontext.AppendUnquote(nil, value)
		return text, err
	}
	return bytes.Trim(value, `"`), err
}

// A sound result is one that a program can use. Every field is optional, but a
// read of one item that brings none, or a null in a list, is no answer.
type sound interface{ sound(t tool) bool }

func (t *Thread) sound(tool) bool {
	return (t.ID != "" || len(t.Messages) > 0) && !slices.Contains(t.Messages, nil)
}

func (m *Message) sound(t tool) bool { return t.writes() || !reflect.ValueOf(m).Elem().IsZero() }

func (d *Draft) sound(t tool) bool { return t.writes() || !reflect.ValueOf(d).Elem().IsZero() }

func (r *SearchThreadsResponse) sound(tool) bool {
	return !slices.ContainsFunc(r.Threads, func(t *Thread) bool { return t == nil || slices.Contains(t.Messages, nil) })
}

func (r *ListDraftsResponse) sound(tool) bool { return !slices.Contains(r.Drafts, nil) }

func (r *ListFiltersResponse) sound(tool) bool { return !slices.Contains(r.Filters, nil) }

func (r *labelList) sound(tool) bool { return !slices.Contains(r.Labels, nil) }
