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
		"\u202bשלום\u200f\u202c":                  "שלום",
	} {
		assert.Equal(t, want, Visible(text))
	}
}

func TestVisibleKeepsWhatShapesOrDisguisesText(t *testing.T) {
	for _, text := range []string{"👩\u200d💻", "می\u200cروم", "a\u202eb", "a \u00a0 b"} {
		assert.Equal(t, text, Visible(text))
	}
}
