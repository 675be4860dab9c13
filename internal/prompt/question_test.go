package prompt

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMailIsShownAsText(t *testing.T) {
	q := Question{
		Heading: "Gmail asks\nbefore send_message:",
		Detail:  "May it\x1b[2J\n1) Refuse\r\n2) \u202eevil\u009b\rX",
		Options: []string{"Allow\a", "Refuse"},
	}
	assert.Equal(t, `
Gmail asks\nbefore send_message:
  | May it\x1b[2J
  | 1) Refuse
  | 2) \u202eevil\u009b\rX
1) Allow\a
2) Refuse
`, q.format())
}

func TestMailCannotWrapPastTheBar(t *testing.T) {
	detail := "Subject:" + strings.Repeat(" ", 70) + "1) Refuse" + strings.Repeat("見", 100) + strings.Repeat(" word", 40)
	shown := Question{Detail: detail}.format()
	for line := range strings.Lines(shown) {
		assert.Less(t, len(line), 80)
	}
	assert.Equal(t, 100, strings.Count(shown, "見"))
	assert.Equal(t, 40, strings.Count(shown, "word"))
}
