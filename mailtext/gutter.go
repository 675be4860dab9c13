package mailtext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// gutter begins each line of mail. Unlike escaping what resembles a header, it
// leaves no look-alike to think of.
const gutter = "| "

// Mail programs wrap lines between these widths, in bytes.
const minWidth, maxWidth = 60, 80

// mailLines returns text behind the gutter. Blank lines and long rules go, and
// prose that was wrapped is one line again.
func mailLines(text string) string {
	var b strings.Builder
	var prevMarks, prev string
	for line := range strings.Lines(text) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		words := strings.TrimLeftFunc(line, isQuoteMark)
		marks := line[:len(line)-len(words)]
		switch {
		case strings.TrimSpace(marks) == strings.TrimSpace(prevMarks) && isWrapped(prev, words):
			b.WriteString(" " + words)
		case words != "" && !isLongRule(words):
			b.WriteString("\n" + gutter + marks + words)
		}
		prevMarks, prev = marks, words
	}
	if b.Len() == 0 {
		return ""
	}
	return b.String()[1:] + "\n"
}

func isQuoteMark(r rune) bool { return r == '>' || unicode.IsSpace(r) }

// isLongRule is false of the mark above a signature, and of the dashes that mean something in code.
func isLongRule(text string) bool { return len(text) >= 16 && isRule(text) }

// isWrapped reports whether a mail program broke line for its length, and next
// goes on with it. In doubt it is false, since code, logs and lists need their lines.
func isWrapped(line, next string) bool {
	firstWord, _, _ := strings.Cut(next, " ")
	first, _ := utf8.DecodeRuneInString(next)
	isFull := len(line)+len(" ")+len(firstWord) > minWidth
	return isFull && unicode.IsLower(first) && isProse(line)
}

func isProse(line string) bool {
	const minWords = 7
	hasCode := strings.ContainsAny(line, "<>{}=\\$#|\t") || strings.Contains(line, " --")
	return !hasCode && !endsWithColon(line) && len(strings.Fields(line)) >= minWords
}
