package mailtext

import (
	"regexp"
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
	isJoined := false
	for line := range strings.Lines(text) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		words := strings.TrimLeftFunc(line, isQuoteMark)
		marks := line[:len(line)-len(words)]
		isJoined = strings.TrimSpace(marks) == strings.TrimSpace(prevMarks) && isWrapped(prev, words, isJoined)
		switch {
		case isJoined:
			b.WriteString(" " + singleSpaced(words))
		case words != "" && !isLongRule(words):
			b.WriteString("\n" + gutter + marks + singleSpaced(words))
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
// goes on with it. Within a paragraph that is known to be wrapped, next may begin
// with a capital. In doubt it is false, since code and logs need their lines.
func isWrapped(line, next string, inParagraph bool) bool {
	firstWord, _, _ := strings.Cut(next, " ")
	first, _ := utf8.DecodeRuneInString(next)
	isFull := len(line) <= maxWidth && len(line)+len(" ")+len(firstWord) > minWidth
	goesOn := unicode.IsLower(first) || isWordy(first) && endsMidClause(line) || unicode.IsLetter(first) && inParagraph
	return isFull && goesOn && isProse(line)
}

// endsMidClause reports whether line ends in a comma or in a word such as "the".
func endsMidClause(line string) bool {
	word := line[strings.LastIndexByte(line, ' ')+1:]
	return strings.HasSuffix(word, ",") || len(word) <= 4 && strings.TrimFunc(word, unicode.IsLower) == ""
}

func isProse(line string) bool {
	const minWords = 7
	hasCode := strings.ContainsAny(line, "<>{}=\\$#|\t") || strings.Contains(line, " --")
	return !hasCode && !endsWithColon(line) && len(strings.Fields(line)) >= minWords
}

var wideStop = regexp.MustCompile(`([.?!,]) {2,3}(\pL)`)

// singleSpaced leaves one space between sentences.
func singleSpaced(line string) string {
	if !strings.Contains(line, "  ") {
		return line
	}
	return wideStop.ReplaceAllString(line, "$1 $2")
}
