package mailtext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gmailmcp.example/gmailmcp/internal/htmltext"
)

// maxVariants is how many sentences the parts of a message can differ in when one
// was made from the other. With more, each was written from its own template.
const maxVariants = 2

// choosePart picks the part to read, and finds what only the plain part says.
// Size does not decide: a stub can be longer than the mail it stands for. The
// header is what the reader has above the text.
func choosePart(plain string, rich htmltext.Result, header string) content {
	c := content{text: rich.Text}
	if rich.Hides {
		c.notices = []string{hiddenNotice}
	}
	if plain == "" {
		return c
	}
	if rich.Text == "" && !rich.Hides {
		return content{text: plain}
	}

	inPlain, inRich := newPhrasebook(plain), newPhrasebook(rich.Text)
	// A plain part that was made from the HTML has its hidden text too.
	isClean := !rich.Hides || inRich.has(plain)
	if isClean && !hasMoreMarks(rich.Text, plain) && inPlain.has(rich.Text) {
		return content{text: plain}
	}
	differing := onlyInPlain(plain, rich, inRich)
	if all := len(differing); all > maxVariants {
		known := knownWords(header + "\n" + rich.Text)
		differing = slices.DeleteFunc(differing, func(s span) bool { return isRewording(s.of(plain), known) })
		c.omitsPlain = len(differing) < all
	}
	c.plainOnly = excerpt(plain, differing)
	c.isStub = 2*len(inPlain.letters) < len(inRich.letters)
	return c
}

// onlyInPlain returns the sentences of plain whose words or links the HTML
// lacks. Those that it has but hides are not among them.
func onlyInPlain(plain string, rich htmltext.Result, inRich *phrasebook) []span {
	withHidden := inRich
	if rich.Hides {
		withHidden = newPhrasebook(rich.WithHidden)
	}
	links := linksOf(rich.Text)
	return slices.DeleteFunc(slices.Collect(sentences(plain)), func(s span) bool {
		if inRich.has(s.of(plain)) {
			return !links.lackAny(plain, s)
		}
		return withHidden.has(s.of(plain))
	})
}

// knownWords returns the words of text and of its links' hosts. What has hyphens,
// such as a phone number, is also known without them.
func knownWords(text string) map[string]bool {
	text = replaceLinks(text, hostOf)
	known := wordSet(text)
	for field := range strings.FieldsSeq(text) {
		if strings.Contains(field, "-") {
			known[strings.Join(wordsOf(field), "")] = true
		}
	}
	return known
}

// isRewording reports whether sentence has no number and no link's host that
// is not known, and at least half of its words are.
func isRewording(sentence string, known map[string]bool) bool {
	isNew := func(word string) bool { return !known[word] }
	for at := range webLinks(sentence) {
		if slices.ContainsFunc(wordsOf(hostOf(at.of(sentence))), isNew) {
			return false
		}
	}
	words := wordsOf(withoutLinks(sentence))
	newWords := 0
	for _, word := range words {
		if isNew(word) && strings.ContainsFunc(word, unicode.IsDigit) {
			return false
		}
		if isNew(word) {
			newWords++
		}
	}
	return 2*newWords <= len(words)
}

// hasMoreMarks reports whether rich has what a plain part can lack though it has
// all the words: links, images, and struck-out, raised, lowered or stressed text.
func hasMoreMarks(rich, plain string) bool {
	isMore := func(mark string) bool { return strings.Count(rich, mark) > strings.Count(plain, mark) }
	return slices.ContainsFunc([]string{"://", imageNoteStart, "~~", "^(", "_("}, isMore) || stresses(rich) > stresses(plain)
}

// stresses counts the asterisks before a word.
func stresses(text string) int {
	n := 0
	for _, after := range strings.Split(text, "*")[1:] {
		if first, _ := utf8.DecodeRuneInString(after); isWordy(first) {
			n++
		}
	}
	return n
}

// excerpt returns those sentences of text, with a new line wherever some are skipped.
func excerpt(text string, sentences []span) string {
	var b strings.Builder
	done := 0
	for _, s := range sentences {
		sentence := s.of(text)
		if s.start > done {
			sentence = "\n" + strings.TrimSpace(sentence)
		}
		b.WriteString(sentence)
		done = s.end
	}
	return strings.TrimSpace(b.String())
}
