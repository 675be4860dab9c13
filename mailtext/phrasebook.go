package mailtext

import (
	"bytes"
	"index/suffixarray"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const imageNoteStart = "[image: "

var imageNote = regexp.MustCompile(`\[image: [^\[\]]*\]`)

// A phrasebook tells whether one part of a message says what a line of the
// other part says. Case, spacing, punctuation and links are not compared.
type phrasebook struct {
	letters  []byte
	all      []byte // letters, and then those of its image notes
	next     int    // where in letters the last match ended
	searches int
	index    *suffixarray.Index
}

func newPhrasebook(text string) *phrasebook {
	letters := appendLetters(make([]byte, 0, len(text)), text)
	p := &phrasebook{letters: letters, all: letters}
	for _, note := range imageNote.FindAllString(text, -1) {
		p.all = appendLetters(p.all, strings.TrimPrefix(note, imageNoteStart))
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
	at := p.find(letters)
	if at >= 0 {
		p.next = min(at+len(letters), len(p.letters))
	}
	return at >= 0
}

// find returns where p has letters, or -1. Searching from the start is the
// quickest for a few lines, but would take quadratic time for many.
func (p *phrasebook) find(letters []byte) int {
	const fewSearches = 100
	if p.searches++; p.searches <= fewSearches {
		return bytes.Index(p.all, letters)
	}
	if p.index == nil {
		p.index = suffixarray.New(p.all)
	}
	if found := p.index.Lookup(letters, 1); len(found) > 0 {
		return found[0]
	}
	return -1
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

// appendLetters appends the letters, digits, emoji and currency signs of text, in lower case.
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
		if isWordy(r) || isEmoji(r) || unicode.Is(unicode.Sc, r) {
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
