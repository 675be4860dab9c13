package mcp

import (
	"bytes"
	"errors"
	"math/bits"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A block is reused memory.
type block struct{ data []byte }

// pools holds spare blocks by size: a power of two to each. A small reply never
// takes a large block, so the collector frees those once large replies stop.
var pools [bits.UintSize]sync.Pool

const minBlock = 16 << 10

// borrow returns an empty block with room for size bytes.
func borrow(size int) *block {
	class := bits.Len(uint(max(size, minBlock) - 1))
	if b, ok := pools[class].Get().(*block); ok {
		return b
	}
	return &block{make([]byte, 0, 1<<class)}
}

// release gives the block back. Nothing may refer to it afterwards.
func (b *block) release() {
	b.data = b.data[:0]
	pools[bits.Len(uint(cap(b.data)))-1].Put(b)
}

// unquote decodes a JSON string into a block, and mends any bad UTF-8.
func unquote(quoted []byte) *block {
	b := borrow(len(quoted))
	b.data, _ = jsontext.AppendUnquote(b.data, quoted)
	return b
}

// pooledStrings halves what a body allocates. The default unescapes into a new
// slice and then copies that to a string.
var pooledStrings = json.UnmarshalFromFunc(func(dec *jsontext.Decoder, s *string) error {
	if dec.PeekKind() != '"' {
		return errors.ErrUnsupported // which leaves it to the default
	}
	quoted, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		*s = string(quoted[1 : len(quoted)-1])
		return nil
	}
	b := unquote(quoted)
	*s = string(b.data)
	b.release()
	return nil
})
