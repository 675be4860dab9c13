package mailtext

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	// decoration is what converters add or drop around emphasis, links, images
	// and table cells.
	decoration = "*_|[]\\`\u200b\ufeff"

	// emphasis is the decoration that picks words out.
	emphasis = "*_"

	cellBorders = "|\t"

	// closers may stand between a sentence's last mark and the space after it.
	closers = `"')*_’”»」』）`
)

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
	midWordWrap                   // a line ended here, perhaps inside a word
	lineStart                     // a line ended here
	sentenceStart                 // a quote may begin or end here and keep its sense
	ownSentence                   // the sentence that starts here is the sender's
	stress                        // a mark of emphasis stood here
	stressEdge                    // an odd number did, so emphasis begins or ends
	inTable                       // this line or the one above has cells
	oneCell                       // the remaining bits count the cell borders here
)

func (g gap) has(oneOf gap) bool { return g&oneOf != 0 }

// agrees reports whether byte i of w may be a quote of byte j of v.
// Emphasis may be lost in a quote, but if w adds some, its sender did.
func (w wording) agrees(i int, v wording, j int) bool {
	a, b := w.gaps[i], v.gaps[j]
	return w.text[i] == v.text[j] &&
		(!(a ^ b).has(wordStart) || (a | b).has(midWordWrap)) &&
		(!a.has(stressEdge) || b.has(stress)) &&
		(!(a & b).has(inTable) || a/oneCell == b/oneCell)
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

func (w *wordingBuilder) addLine(line string) {
	// Lines are cut inside a word only where spaces are scarce, or after a hyphen.
	var wrap gap
	if strings.HasSuffix(line, "-") || strings.Contains(line[strings.LastIndexByte(line, ' ')+1:], "://") ||
		strings.ContainsFunc(line, isUnspaced) {
		wrap = midWordWrap
	}
	w.next |= lineStart
	isRow := strings.ContainsAny(line, cellBorders)
	if isRow || w.afterRow {
		w.table = inTable
	} else {
		w.table = 0
	}
	w.afterRow = isRow
	for _, r := range plainMarks(plainLinks(line)) {
		w.add(r)
	}
	w.add('\n')
	w.next |= wrap
}

func (w *wordingBuilder) add(r rune) {
	isLayout := unicode.IsSpace(r) || strings.ContainsRune(decoration, r)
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
	w.afterStop = endsSentence(r) || w.afterStop && strings.ContainsRune(closers, r)

	w.next |= w.table
	w.text.WriteRune(r)
	for len(w.gaps) < w.text.Len() {
		w.gaps, w.next = append(w.gaps, w.next), 0
	}
}

// noteLayout records the layout that can carry an answer.
func (w *wordingBuilder) noteLayout(r rune) {
	isStress := strings.ContainsRune(emphasis, r)
	switch {
	case isStress && !w.inStress:
		w.next = (w.next | stress) ^ stressEdge
	case strings.ContainsRune(cellBorders, r):
		w.next += oneCell
	}
	w.inStress = isStress
}

func (w *wordingBuilder) finish() wording {
	return wording{w.text.String(), append(w.gaps, sentenceStart|w.next&stress)}
}

var (
	tickedBox     = strings.NewReplacer("[*]", "☑", "(*)", "(☑)")
	stressedLabel = regexp.MustCompile(`^\*([^*]+[:：] ?)\*`)
)

// plainMarks tells emphasis from the other uses of its marks, and gives every
// list the same bullet. Rules and the bold labels of a header block come and go
// between a message's parts.
func plainMarks(line string) string {
	if strings.Trim(line, "_") == "" {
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

func endsSentence(r rune) bool {
	if r <= unicode.MaxASCII {
		return r == '.' || r == '?' || r == '!'
	}
	return unicode.Is(unicode.Sentence_Terminal, r)
}

// isUnspaced reports whether r is of a script whose lines may break anywhere.
func isUnspaced(r rune) bool {
	const firstThai = 0x0E00 // No such script lies lower.
	return r >= firstThai && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
}
