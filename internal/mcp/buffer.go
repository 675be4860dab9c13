package mcp

import (
	"errors"
	"io"
)

var errOverLimit = errors.New("reply over the limit")

// A buffer collects a reply in reused memory.
type buffer struct {
	*block
	src   io.Reader
	limit int64
	err   error // the first that src gave
}

// maxTrusted is the most that is set aside on the word of a header alone.
const maxTrusted = 16<<20 - 1

// newBuffer takes the declared length of the reply, or -1.
func newBuffer(src io.Reader, declared int64, limit int64) *buffer {
	size := int(min(declared, maxTrusted)) + 1 // One spare byte finds the end without growing.
	return &buffer{block: borrow(size), src: src, limit: limit}
}

func (b *buffer) grow() {
	larger := borrow(2 * len(b.data))
	larger.data = append(larger.data, b.data...)
	b.release()
	b.block = larger
}

// fill reads some more. It returns an error only when it added nothing.
func (b *buffer) fill() error {
	if b.err != nil {
		return b.err
	}
	var n int
	if int64(len(b.data)) == b.limit {
		if n, b.err = b.src.Read(make([]byte, 1)); n > 0 {
			b.err = errOverLimit
		}
		return b.err
	}
	if len(b.data) == cap(b.data) {
		b.grow()
	}
	n, b.err = b.src.Read(b.data[len(b.data):min(int64(cap(b.data)), b.limit)])
	b.data = b.data[:len(b.data)+n]
	return nil
}

func (b *buffer) fillAll() error {
	for {
		if err := b.fill(); err == io.EOF { //nolint:errorlint // A wrapped EOF is a broken connection.
			return nil
		} else if err != nil {
			return err
		}
	}
}
