package mcp

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASmallReplyAfterALargeOneTakesASmallBlock(t *testing.T) {
	for _, size := range []int{40 << 20, 20_000} {
		reply := bytes.Repeat([]byte("mail"), size/4)
		var b buffer
		require.NoError(t, b.readAll(bytes.NewReader(reply)))
		assert.True(t, bytes.Equal(reply, b.data))
		assert.LessOrEqual(t, cap(b.data), 4*size)
		b.release()
	}
}
