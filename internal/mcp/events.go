package mcp

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"sync"
)

// events yields the data of each server-sent event as soon as it is whole. The
// data is valid until the next one. An event that the stream ends on counts,
// since a cut one fails to decode anyway.
func events(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := newLineReader(r)
		defer lines.release()
		var event buffer
		defer event.release()
		for {
			err := readEvent(lines, &event)
			ended := err == io.EOF //nolint:errorlint // A wrapped EOF is a broken connection.
			if err != nil && !ended {
				yield(nil, err)
				return
			}
			if data := bytes.TrimSpace(event.data); len(data) > 0 && !yield(data, nil) {
				return
			}
			if ended {
				return
			}
		}
	}
}

// readEvent reads up to an empty line, and leaves the data lines in event.
func readEvent(lines *lineReader, event *buffer) error {
	event.data = event.data[:0]
	for {
		// A line can be many megabytes, so it is read straight into event, and
		// its field name is overwritten with spaces, which JSON ignores.
		start := len(event.data)
		err := lines.appendLine(event)
		line := bytes.TrimPrefix(event.data[start:], []byte("\ufeff"))
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			for i := start; i < len(event.data)-len(value); i++ {
				event.data[i] = ' '
			}
			event.write([]byte("\n"))
		} else {
			event.data = event.data[:start]
		}
		if len(line) == 0 || err != nil {
			return err
		}
	}
}

// A lineReader splits at CR, LF or CRLF. A [bufio.Scanner] would allocate
// several times the length of each long line.
type lineReader struct {
	*bufio.Reader
	afterCR bool
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 32<<10) }}

func newLineReader(r io.Reader) *lineReader {
	buffered := readers.Get().(*bufio.Reader)
	buffered.Reset(r)
	return &lineReader{Reader: buffered}
}

func (r *lineReader) release() {
	r.Reset(nil)
	readers.Put(r.Reader)
}

// searchStep bounds each search, in case one of the two line breaks never occurs.
const searchStep = 4 << 10

// appendLine adds the next line to b, without its break. With an error, the
// line is unfinished.
func (r *lineReader) appendLine(b *buffer) error {
	for {
		if _, err := r.Peek(1); err != nil {
			return err
		}
		// Peek and Discard cannot fail on bytes that are buffered.
		chunk, _ := r.Peek(min(r.Buffered(), searchStep))
		endsCRLF := r.afterCR && chunk[0] == '\n'
		r.afterCR = false
		if endsCRLF {
			_, _ = r.Discard(1)
			continue
		}
		text, _, _ := bytes.Cut(chunk, []byte("\n"))
		text, _, r.afterCR = bytes.Cut(text, []byte("\r"))
		b.write(text)
		_, _ = r.Discard(min(len(text)+1, len(chunk)))
		if len(text) < len(chunk) {
			return nil
		}
	}
}
