package mcp

import (
	"io"
	"math/bits"
	"sync"
)

// A buffer collects bytes in pooled memory. The zero value is empty.
type buffer struct {
	data  []byte
	block *[]byte // where data is from
}

// pools holds spare blocks by size, a power of two in each. A small reply never
// takes a large block, so the collector frees those once large replies stop.
var pools [bits.UintSize]sync.Pool

const (
	minBlock = 16 << 10
	// Up to largeBlock, a buffer grows fourfold, which saves most of the copying
	// that doubling takes. Beyond it, the unused room would matter more.
	largeBlock = 16 << 20
)

// grow makes room for n more bytes.
func (b *buffer) grow(n int) {
	if n <= cap(b.data)-len(b.data) {
		return
	}
	size := max(len(b.data)+n, minBlock, min(4*cap(b.data), largeBlock))
	class := bits.Len(uint(size - 1))
	block, ok := pools[class].Get().(*[]byte)
	if !ok {
		block = new(make([]byte, 0, 1<<class))
	}
	data := append(*block, b.data...)
	b.release()
	b.data, b.block = data, block
}

// release empties the buffer. Nothing may refer to its data afterwards.
func (b *buffer) release() {
	if b.block != nil {
		pools[bits.Len(uint(cap(*b.block)))-1].Put(b.block)
	}
	*b = buffer{}
}

func (b *buffer) write(p []byte) {
	b.grow(len(p))
	b.data = append(b.data, p...)
}

// readAll appends all of r.
func (b *buffer) readAll(r io.Reader) error {
	for {
		b.grow(1)
		n, err := r.Read(b.data[len(b.data):cap(b.data)])
		b.data = b.data[:len(b.data)+n]
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
