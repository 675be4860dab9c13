package mcp

import (
	"errors"
	"io"
	"math/bits"
	"sync"
)

var errOverLimit = errors.New("reply over the limit")

// A buffer collects a reply in reused memory.
type buffer struct {
	data  []byte
	src   io.Reader
	limit int64
	err   error // the first that src gave
}

// pools holds spare memory by size: a power of two to each. A small reply never
// takes a large block, so the collector frees those once large replies stop.
var pools [bits.UintSize]sync.Pool

const (
	minBlock = 16 << 10
	// maxTrusted is the most that is set aside on the word of a header alone.
	maxTrusted = 16<<20 - 1
)

func newBuffer(src io.Reader, declared, limit int64) *buffer {
	b := &buffer{src: src, limit: limit}
	b.reserve(max(minBlock, int(min(declared, maxTrusted))+1)) // One spare byte finds the end without growing.
	return b
}

// reserve moves the data to a block of at least size bytes.
func (b *buffer) reserve(size int) {
	class := bits.Len(uint(size - 1))
	var block []byte
	if spare, ok := pools[class].Get().(*[]byte); ok {
		block = *spare
	} else {
		block = make([]byte, 0, 1<<class)
	}
	block = append(block, b.data...)
	b.release()
	b.data = block
}

// release gives the memory back. Nothing may refer to it afterwards.
func (b *buffer) release() {
	if block := b.data[:0]; cap(block) > 0 {
		pools[bits.Len(uint(cap(block)-1))].Put(&block)
	}
	b.data = nil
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
		b.reserve(2 * cap(b.data))
	}
	n, b.err = b.src.Read(b.data[len(b.data):min(int64(cap(b.data)), b.limit)])
	b.data = b.data[:len(b.data)+n]
	return nil
}

func (b *buffer) fillAll() error {
	for {
		if err := b.fill(); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}
