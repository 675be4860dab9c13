package printable

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVisibleDropsWhatShowsNothing(t *testing.T) {
	for text, want := range map[string]string{
		"Sale \u200c\u00a0\u034f\u2007\ufeff now": "Sale now",
		"\u200bpay\u00adme\u200dnt":               "payment",
		"a\u2800\u2800b\n\u200e\nc":               "a b\n\nc",
		"a\u115f\u1160\uffa0\u206a\U0001d173b":    "ab",
		"hi\U000e0170\U000e0161 \ufe01x":          "hi x",
		"😀\U000e0170\U000e0161\U000e0179":         "😀\U000e0170",
		"\u202bשלום\u200f\u202c":                  "שלום",
	} {
		assert.Equal(t, want, Visible(text))
	}
}

func TestVisibleKeepsWhatShapesOrDisguisesText(t *testing.T) {
	for _, text := range []string{"👩\u200d💻", "می\u200cروم", "a\u202eb", "❤\ufe0f\u200d🔥", "❤\ufe0f Ann", "1\ufe0f\u20e3", "\u06001", "a\U000e0070", "a \u00a0 b"} {
		assert.Equal(t, text, Visible(text))
	}
}
