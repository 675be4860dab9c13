package mailtext

import (
	"regexp"
	"strings"
	"unicode"
)

// isDecoration reports whether converters add or drop r around emphasis, links,
// images and table cells.
func isDecoration(r rune) bool {
	return isEmphasis(r) || isCellBorder(r) || r == '[' || r == ']' || r == '\\' || r == '`'
}

func isEmphasis(r rune) bool   { return r == '*' || r == '_' }
func isCellBorder(r rune) bool { return r == '|' || r == '\t' }

// isCloser reports whether r may stand between a sentence's last mark and the space after it.
func isCloser(r rune) bool { return strings.ContainsRune(`"')*_’”»」』）`, r) }

// A wording is what a body says, apart from its layout: its characters without
// white space, ">" marks and decoration. Wrapping lines anew does not change text.
type wording struct {
	text string
	gaps []gap // gaps[i] lies before text[i]; one more lies after the end
}

// A gap records what layout stood before a character.
type gap uint16

const (
	wordStart     gap = 1 << iota // tells "not able" from "notable"
	lineStart                     // a line ended here, perhaps inside a word
	sentenceStart                 // a quote may begin or end here and keep its sense
	ownSentence                   // the sentence that starts here is the sender's
	stress                        // a mark of emphasis stood here
	stressEdge                    // an odd number did, so emphasis begins or ends
	inTable                       // this line or the one above has cells
	oneCell                       // the remaining bits count the cell borders here
)

func (g gap) has(oneOf gap) bool { return g&oneOf != 0 }

// repeats reports whether that part of w may be a quote of what source has from
// offset on. The ignored kinds of layout may differ.
func (w wording) repeats(part span, source wording, offset int, ignored gap) bool {
	if !strings.HasPrefix(source.text[offset:], part.of(w.text)) {
		return false
	}
	for i, g := range w.gaps[part.start:part.end] {
		if !(g &^ ignored).mayQuote(source.gaps[offset+i] &^ ignored) {
			return false
		}
	}
	return true
}

// mayQuote reports whether a quote with the layout g says what its source does.
// Emphasis may be lost in a quote, but if a quote adds some, its sender did.
func (g gap) mayQuote(source gap) bool {
	splitsOtherwise := (g ^ source).has(wordStart) && !(g | source).has(lineStart)
	addsStress := g.has(stressEdge) && !source.has(stress)
	movesCell := (g & source).has(inTable) && g/oneCell != source/oneCell
	return !splitsOtherwise && !addsStress && !movesCell
}

type wordingBuilder struct {
	text strings.Builder
	gaps []gap

	next      gap // owed to the next character
	sentence  gap // what each sentence of this passage starts with
	table     gap // what each character of this line has
	inWord    bool
	afterStop bool // a space would end the sentence
	inStress  bool // the last character was a mark of emphasis
	afterRow  bool // the last line had cells
	linkEnd   rune // the bracket that will close a link
}

func newWordingBuilder(size int) *wordingBuilder {
	w := &wordingBuilder{gaps: make([]gap, 0, size+1)}
	w.text.Grow(size)
	return w
}

func (w *wordingBuilder) len() int { return w.text.Len() }

func (w *wordingBuilder) beginPassage(v voice, opensQuote bool) {
	if opensQuote { // The marks and borders that end the line above are not its own.
		w.next = w.next % oneCell &^ stressEdge
	}
	w.sentence = sentenceStart
	if v == own {
		w.sentence |= ownSentence
	}
	w.next = w.next&^ownSentence | w.sentence
}

// addLine returns where line stands in the wording.
func (w *wordingBuilder) addLine(line string) span {
	start := w.len()
	w.next |= lineStart
	isRow := strings.ContainsAny(line, "|\t")
	w.table = 0
	if isRow || w.afterRow {
		w.table = inTable
	}
	w.afterRow = isRow

	line = plainMarks(line)
	for i, r := range line {
		// A link is the same in "text <url>", "[text](url)" and "text url".
		switch {
		case r == '<' && startsLink(line[i+1:]):
			r, w.linkEnd = ' ', '>'
		case r == '(' && startsLink(line[i+1:]):
			r, w.linkEnd = ' ', ')'
		case r == w.linkEnd:
			r, w.linkEnd = ' ', 0
		}
		w.add(straight(r))
	}
	w.add('\n')
	return span{start: start, end: w.len()}
}

func startsLink(text string) bool {
	return strings.HasPrefix(text, "http") || strings.HasPrefix(text, "mailto:")
}

// straight undoes the typography that some mail programs add to what they quote.
func straight(r rune) rune {
	switch r {
	case '‘', '’':
		return '\''
	case '“', '”', '„':
		return '"'
	case '–', '—', '‑':
		return '-'
	}
	return r
}

func (w *wordingBuilder) add(r rune) {
	isLayout := unicode.IsSpace(r) || isDecoration(r)
	switch {
	case isLayout || isUnspaced(r):
		if w.afterStop {
			w.next |= w.sentence
		}
		w.inWord = false
	case unicode.IsLetter(r) || unicode.IsDigit(r):
		if !w.inWord {
			w.next |= wordStart
		}
		w.inWord = true
	}
	w.noteLayout(r)
	if isLayout {
		return
	}
	w.afterStop = endsSentence(r) || w.afterStop && isCloser(r)

	w.next |= w.table
	w.text.WriteRune(r)
	for len(w.gaps) < w.text.Len() {
		w.gaps, w.next = append(w.gaps, w.next), 0
	}
}

// noteLayout records the layout that can carry an answer.
func (w *wordingBuilder) noteLayout(r rune) {
	isStress := isEmphasis(r)
	switch {
	case isStress && !w.inStress:
		w.next = (w.next | stress) ^ stressEdge
	case isCellBorder(r):
		w.next += oneCell
	}
	w.inStress = isStress
}

func (w *wordingBuilder) finish() wording {
	return wording{text: w.text.String(), gaps: append(w.gaps, sentenceStart|w.next&stress)}
}

var (
	tickedBox     = strings.NewReplacer("[*]", "☑", "(*)", "(☑)")
	stressedLabel = regexp.MustCompile(`^\*([^*]+[:：] ?)\*`)
)

// plainMarks tells emphasis from the other uses of its marks, and gives every
// list the same bullet. Rules and the bold labels of a header block come and go
// between a message's parts.
func plainMarks(line string) string {
	if isRule(line) {
		return ""
	}
	if strings.Contains(line, "*") {
		line = stressedLabel.ReplaceAllString(tickedBox.Replace(line), "$1")
	}
	for _, bullet := range []string{"* ", "•", "·"} {
		if item, ok := strings.CutPrefix(line, bullet); ok {
			return "- " + item
		}
	}
	return line
}
