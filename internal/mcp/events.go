package mcp

import (
	"bytes"
	"io"
	"iter"
)

// events yields the data of each server-sent event as soon as it is whole. The
// data is valid until the next one. An event that the stream ends on counts,
// since a cut one fails to decode anyway.
func events(b *buffer) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := lineReader{buffer: b}
		var start, end int // the event's data so far is b.data[start:end]
		for {
			from, to, err := lines.next()
			if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a broken connection.
				yield(nil, err)
				return
			}
			line := bytes.TrimPrefix(b.data[from:to], []byte("\ufeff"))
			if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				if start == end {
					start, end = to-len(value), to
				} else { // Join the lines in place: the field name leaves room.
					b.data[end] = '\n'
					end += 1 + copy(b.data[end+1:], value)
				}
			}
			if len(line) == 0 || err != nil {
				data := bytes.TrimSpace(b.data[start:end])
				start = end
				if len(data) > 0 && !yield(data, nil) || err != nil {
					return
				}
			}
		}
	}
}

// A lineReader splits a buffer at CR, LF or CRLF as it fills.
type lineReader struct {
	*buffer
	pos     int
	afterCR bool
}

// next returns the bounds of a line. With an error, it is the unfinished rest.
func (r *lineReader) next() (from, to int, err error) {
	// Searching a step at a time keeps the work linear when one of the two
	// line breaks never occurs.
	const step = 4 << 10
	for from = r.pos; ; {
		if r.pos == len(r.data) {
			if err := r.fill(); err != nil {
				return from, r.pos, err
			}
			continue
		}
		if r.afterCR {
			if r.afterCR = false; r.data[r.pos] == '\n' {
				r.pos++
				from++
			}
			continue
		}
		limit := min(len(r.data), r.pos+step)
		to = limit
		for _, lineBreak := range []byte("\n\r") {
			if i := bytes.IndexByte(r.data[r.pos:to], lineBreak); i >= 0 {
				to = r.pos + i
			}
		}
		if r.pos = to; to < limit {
			r.pos, r.afterCR = to+1, r.data[to] == '\r'
			return from, to, nil
		}
	}
}
