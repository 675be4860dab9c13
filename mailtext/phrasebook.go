package mailtext

import (
	"bytes"
	"index/suffixarray"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const imageNoteStart = "[image: "

var imageNote = regexp.MustCompile(`\[image: [^\[\]]*\]`)

// A phrasebook tells whether one part of a message says what a line of the
// other part says. Case, spacing, punctuation and links are not compared.
type phrasebook struct {
	letters []byte
	images  []byte             // the letters of its image notes
	next    int                // where in letters the last match ended
	index   *suffixarray.Index // built at the first line that is not at next
}

func newPhrasebook(text string) *phrasebook {
	p := &phrasebook{letters: appendLetters(nil, text)}
	for _, note := range imageNote.FindAllString(text, -1) {
		p.images = appendLetters(p.images, strings.TrimPrefix(note, imageNoteStart))
	}
	return p
}

// has reports whether p has each line of text. It goes by lines, since the
// other part may have a list number between them, or have them in another order.
func (p *phrasebook) has(text string) bool {
	var letters []byte
	for line := range strings.Lines(withoutImageNotes(text)) {
		letters = appendLetters(letters[:0], line)
		if !p.hasLetters(letters) {
			return false
		}
	}
	return true
}

func (p *phrasebook) hasLetters(letters []byte) bool {
	if bytes.HasPrefix(p.letters[p.next:], letters) {
		p.next += len(letters)
		return true
	}
	if p.index == nil {
		p.index = suffixarray.New(slices.Concat(p.letters, p.images))
	}
	found := p.index.Lookup(letters, 1)
	if len(found) == 0 {
		return false
	}
	p.next = min(found[0]+len(letters), len(p.letters))
	return true
}

func withoutLinks(text string) string {
	return replaceLinks(text, func(string) string { return " " })
}

func withoutImageNotes(text string) string {
	if !strings.Contains(text, imageNoteStart) {
		return text
	}
	return imageNote.ReplaceAllLiteralString(text, " ")
}

var otherTarget = regexp.MustCompile(`<(?:mailto|tel):[^\s<>]*>|\[cid:[^\s\[\]]*\]`)

// appendLetters appends the letters, digits and emoji of text, in lower case.
// Each number stands in parentheses, so that 40 is not found in 400 or 4.0.
func appendLetters(letters []byte, text string) []byte {
	text = withoutLinks(withoutImageNotes(text))
	if strings.Contains(text, "<mailto:") || strings.Contains(text, "<tel:") || strings.Contains(text, "[cid:") {
		text = otherTarget.ReplaceAllLiteralString(text, " ")
	}
	inNumber := false
	for _, r := range text + " " {
		switch isDigit := unicode.IsDigit(r); {
		case isDigit && !inNumber:
			letters, inNumber = append(letters, '('), true
		case !isDigit && inNumber:
			letters, inNumber = append(letters, ')'), false
		}
		if isWordy(r) || isEmoji(r) {
			letters = utf8.AppendRune(letters, unicode.ToLower(r))
		}
	}
	return letters
}

// isEmoji leaves out signs such as © and ™, which a plain part spells otherwise.
func isEmoji(r rune) bool {
	const firstArrow = 0x2190
	return r >= firstArrow && unicode.Is(unicode.So, r)
}
