package printable

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyUnsafeCharactersAreSpelledOut(t *testing.T) {
	const harmless = "Zoë 見積 😀\u200d😀 שלום \\ ' \""
	assert.Equal(t, harmless, Line(harmless))
	assert.Equal(t, `\x1b\x7f\u009b\u202e\u2066\u2028\U000e0041\r\n\t`+"\ufffd", Line("\x1b\x7f\u009b\u202e\u2066\u2028\U000e0041\r\n\t\x9b"))
	assert.Equal(t, "a\n\tb\\rc\n", Text("a\r\n\tb\rc\n"))
}
