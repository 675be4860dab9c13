package mailtext

import (
	"strings"

	"golang.org/x/net/html"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/printable"
)

const (
	snippetNotice = "[snippet only]"

	// maxStubSize is room for a few sentences such as "View this in a browser".
	maxStubSize = 400
)

// Body returns the readable text of m: its plain part, or its HTML as text when
// the plain part is missing or a stub, which is a few sentences beside HTML
// that says over twice as much. With neither, Body returns "[snippet only] "
// and the snippet, and with no snippet or a nil m, "".
//
// Quotes stay. Control characters and direction overrides are spelled out as Go
// escapes.
func Body(m *gmailmcp.Message) string {
	if m == nil {
		return ""
	}
	if text, _ := readable(m); text != "" {
		return text
	}
	if s := snippet(m); s != "" {
		return snippetNotice + " " + s
	}
	return ""
}

// readable returns the text of m, and the stub that it passed over, if any.
func readable(m *gmailmcp.Message) (text, stub string) {
	plain := tidy(m.PlaintextBody)
	if size := wordBytes(plain); size <= maxStubSize {
		if rich := tidy(htmlText(m.HTMLBody)); plain == "" || wordBytes(rich) > 2*size {
			return rich, plain
		}
	}
	return plain, ""
}

func snippet(m *gmailmcp.Message) string {
	return tidy(html.UnescapeString(m.Snippet))
}

func tidy(s string) string {
	return printable.Text(strings.TrimSpace(s))
}

// wordBytes measures how much s says. Links do not count: one that tracks its
// reader is longer than most stubs.
func wordBytes(s string) int {
	n := 0
	for word := range strings.FieldsSeq(s) {
		if !strings.Contains(word, "://") {
			n += len(word)
		}
	}
	return n
}
