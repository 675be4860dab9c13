package mailtext

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/printable"
)

const (
	snippetNotice = "[snippet only]"
	plainNotice   = "[its plain-text part says instead:]"
)

// Body returns the readable text of m: its plain part when that holds all that
// the HTML says, and otherwise the HTML as text. What only the plain part says
// then follows below a notice, unless that part is a stub, with under half as
// many words as the HTML. With neither part, Body returns "[snippet only] " and
// the snippet, and with no snippet or a nil m, "".
//
// Quotes stay. Control characters and direction overrides are spelled out as Go
// escapes.
func Body(m *gmailmcp.Message) string {
	if m == nil {
		return ""
	}
	plain := tidy(m.PlaintextBody)
	text, plainOnly := choosePart(plain, tidy(htmlText(m.HTMLBody, meaningStyles)))
	switch s := snippet(m); {
	case plainOnly != "" && !isStub(plain, text):
		return text + "\n\n" + plainNotice + "\n" + plainOnly
	case text == "" && s != "":
		return snippetNotice + " " + s
	}
	return text
}

// content is what a message says.
type content struct {
	text, plainOnly string
	isSnippet       bool
}

func readContent(m *gmailmcp.Message, emphasis bool) content {
	styles := meaningStyles
	if emphasis {
		styles = threadStyles
	}
	text, plainOnly := choosePart(tidy(m.PlaintextBody), tidy(htmlText(m.HTMLBody, styles)))
	if text == "" {
		return content{text: snippet(m), isSnippet: true}
	}
	return content{text: text, plainOnly: plainOnly}
}

// Printable returns s, a subject, name or other text from mail, made safe for a
// terminal. Control characters and direction overrides are spelled out as Go
// escapes, and invisible padding goes. Line breaks and tabs stay.
func Printable(s string) string { return printable.Text(printable.Visible(s)) }

func snippet(m *gmailmcp.Message) string {
	return tidy(html.UnescapeString(m.Snippet))
}

func tidy(s string) string {
	return strings.TrimSpace(Printable(strings.TrimSpace(s)))
}

// isInvisible reports whether r is what newsletters pad their first lines with.
func isInvisible(r rune) bool {
	return r > unicode.MaxASCII && strings.ContainsRune("\u00ad\u034f\u180e\u200b\u200c\u200d\u2060\u2800\u3164\ufeff", r)
}
