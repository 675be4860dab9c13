package mcp

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func list(name, item string, n int) string {
	return `{"` + name + `":[` + strings.Repeat(item+",", n-1) + item + `]}`
}

func TestAReplyOfCountlessEmptyItemsIsRefusedInProportionateMemory(t *testing.T) {
	const items = 10_000_000 / 3
	textOnly := `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":` + strconv.Quote(list("messages", "{}", items)) + `}]}}`
	for name, reply := range map[string]string{
		"messages":  success(list("messages", "{}", items)),
		"nulls":     success(list("messages", "null", maxValues/2)),
		"strings":   success(list("labels", `""`, items)),
		"text copy": textOnly,
	} {
		c := replying(200, asJSON, reply)
		bytes := allocated(func() {
			failure := failureOf(t, c, "{}")
			assert.Equal(t, TooLarge, failure.Stage, name)
			assert.Contains(t, failure.Message, "limit of 100000 JSON objects or 2000000 values", name)
		})
		assert.Less(t, bytes, 6*len(reply), name)
	}
}

func TestTheLimitOnObjectsIsExact(t *testing.T) {
	const envelope = 3 // the message, its result and the payload
	got, err := send(t.Context(), replying(200, asJSON, success(list("messages", "{}", maxObjects-envelope))), "{}")
	require.NoError(t, err)
	assert.Len(t, got.Messages, maxObjects-envelope)

	oneMore := replying(200, asJSON, success(list("messages", "{}", maxObjects-envelope+1)))
	assert.Equal(t, TooLarge, failureOf(t, oneMore, "{}").Stage)
}

func TestPunctuationInMailIsNotCounted(t *testing.T) {
	css := strings.Repeat("{,", maxValues)
	got, err := send(t.Context(), replying(200, asJSON, success(`{"body":"`+css+`"}`)), "{}")
	require.NoError(t, err)
	assert.Len(t, got.Body, len(css))
}
