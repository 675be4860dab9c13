package mailtext

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// extras match what a plain part can lack though it has all the words: links,
// struck-out, raised or lowered text, and emphasis.
var extras = []*regexp.Regexp{
	regexp.MustCompile(`://`), regexp.MustCompile(`~~`), regexp.MustCompile(`[\^_]\(`), regexp.MustCompile(`\*[\pL\pN]`),
}

// choosePart returns the part to read, and the passages of plain that it lacks.
// Size does not decide: a stub can be longer than the mail it stands for.
func choosePart(plain, rich string) (text, plainOnly string) {
	if plain == "" || rich == "" {
		return plain + rich, ""
	}
	onlyInRich := func(extra *regexp.Regexp) bool {
		return len(extra.FindAllStringIndex(rich, -1)) > len(extra.FindAllStringIndex(plain, -1))
	}
	if slices.ContainsFunc(extras, onlyInRich) || missing(rich, plain) != "" {
		return rich, missing(plain, rich)
	}
	return plain, ""
}

func isStub(plain, rich string) bool {
	return 2*len(words(plain)) < len(words(rich))
}

// missing returns the passages of text that other does not say.
func missing(text, other string) string {
	said, linked := phrasesOf(other), linksOf(other)
	var kept []string
	var reader linkReader
	keep := false
	for _, p := range parse(text).passages {
		s := text[p.inBody.start:p.inBody.end]
		switch links := reader.read(s); {
		case !said.hold(s), slices.ContainsFunc(links, linked.lack):
			keep = true
		case keep: // A bare link goes with the words above it.
			keep = len(words(s)) == 0
		}
		if keep {
			kept = append(kept, s)
		}
	}
	return strings.Join(kept, "\n")
}

// phrases holds each word of a text, alone and with the word before it. Single
// words would not do: a long footer has most of the common ones.
type phrases map[[2]string]bool

func phrasesOf(text string) phrases {
	p := phrases{}
	// The other part may run on where this one has an image.
	for _, version := range slices.Compact([]string{text, imageNote.ReplaceAllLiteralString(text, " ")}) {
		prev := ""
		for _, word := range words(version) {
			p[[2]string{"", word}], p[[2]string{prev, word}] = true, true
			prev = word
		}
	}
	return p
}

var imageNote = regexp.MustCompile(`\[image: [^\[\]]*\]`)

// hold reports whether p has all of text. It goes by lines, since the other
// part may have an image or a list number between them.
func (p phrases) hold(text string) bool {
	for line := range strings.Lines(text) {
		prev := ""
		for _, word := range words(line) {
			if !p[[2]string{prev, word}] {
				return false
			}
			prev = word
		}
	}
	return true
}

// linkTail is ASCII, as no space need follow a link in Chinese.
const linkTail = `[!#-;=?-~]+`

var anyLink = regexp.MustCompile(`(?:https?://|mailto:|<tel:|\[cid:)` + linkTail)

// withoutLinks goes by fields, since a regular expression is slow over a whole body.
func withoutLinks(text string) string {
	if !strings.Contains(text, ":") {
		return text
	}
	fields := strings.Split(text, " ")
	for i, field := range fields {
		if strings.Contains(field, ":") {
			fields[i] = anyLink.ReplaceAllLiteralString(field, " ")
		}
	}
	return strings.Join(fields, " ")
}

var unscript = strings.NewReplacer("^(", "", "_(", "")

// words splits text into words in lower case. An emoji is a word, and so is
// each character of an unspaced script. Links do not count: those that track
// their reader differ between the parts.
func words(text string) []string {
	var b strings.Builder
	for _, r := range withoutLinks(unscript.Replace(strings.ToLower(text))) {
		switch {
		case r == '*' || isInvisible(r):
		case isUnspaced(r) || unicode.Is(unicode.So, r):
			b.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.L, unicode.N, unicode.M):
			b.WriteRune(r)
		default:
			b.WriteByte(' ')
		}
	}
	return strings.Fields(b.String())
}
