package mailtext

import (
	"strings"
	"unicode/utf8"
)

const signatureMark = "--"

// A passage is the least that is kept or dropped as one: whole lines, up to the
// end of a sentence or paragraph. So a changed word keeps its sentence.
type passage struct {
	voice      voice
	opensQuote bool
	endsStress bool   // emphasis begins or ends after its last character
	header     string // the block of header fields above it
	inBody     span
	inWording  span
}

// A span is a range of bytes.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

func (s span) of(text string) string { return text[s.start:s.end] }

// A document is a body made ready for comparing.
type document struct {
	passages []passage
	wording  wording
	unsigned int // the length of the wording above the signature, if there is one
}

func parse(body string) *document {
	lines := scanLines(body)
	findUnmarked(lines)
	d := &document{passages: make([]passage, 0, len(lines))}
	var w wordingBuilder
	var prev line
	for i, l := range lines {
		if i == 0 || !continues(prev, l) {
			p := passage{
				voice:      l.voice,
				opensQuote: l.voice != own && (prev.voice == own || prev.introduces),
				inBody:     l.inBody,
				inWording:  span{start: w.len()},
			}
			if prev.endsHeader {
				p.header = body[headerBlock(lines[:i])[0].inBody.start:prev.inBody.end]
			}
			if l.voice == own && l.text == signatureMark {
				d.unsigned = w.len()
			}
			w.beginPassage(p.voice, p.opensQuote)
			d.passages = append(d.passages, p)
		}
		w.addLine(l.text)
		p := &d.passages[len(d.passages)-1]
		p.inBody.end, p.inWording.end, p.endsStress = l.inBody.end, w.len(), w.next.has(stressEdge)
		prev = l
	}
	d.wording = w.finish()
	return d
}

// continues reports whether next belongs to the passage of prev. A change of
// ">" depth does not part them, since careless wrapping causes one.
func continues(prev, next line) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(prev.text, closers))
	return prev.voice == next.voice && !prev.endsParagraph && !prev.introduces &&
		!endsSentence(last) && !isColon(last) && next.text != signatureMark
}
