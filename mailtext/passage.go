package mailtext

const signatureMark = "--"

// A passage is the least that is kept or dropped as one: whole lines, up to the
// end of a sentence or paragraph. So a changed word keeps its sentence.
type passage struct {
	voice      voice
	opensQuote bool
	endsStress bool   // emphasis begins or ends after its last character
	header     string // the block of header fields above it
	lines      span
	inWording  span
}

// A document is a body made ready for comparing.
type document struct {
	lines    []line
	passages []passage
	wording  wording
	unsigned int // the length of the wording above the signature, or 0
}

func parse(body string) *document {
	d := &document{lines: scanLines(body)}
	findUnmarked(d.lines)
	w := newWordingBuilder(len(body))
	var prev line
	isSigned := false
	for i := range d.lines {
		l := &d.lines[i]
		if i == 0 || !continues(prev, *l) {
			p := passage{
				voice:      l.voice,
				opensQuote: l.voice != own && (prev.voice == own || prev.introduces),
				lines:      span{start: i},
				inWording:  span{start: w.len()},
			}
			if prev.endsHeader {
				p.header = body[headerBlock(d.lines[:i])[0].inBody.start:prev.inBody.end]
			}
			w.beginPassage(p.voice, p.opensQuote)
			d.passages = append(d.passages, p)
		}
		// The signature begins at its mark, or else a list's footer at the last rule.
		if l.voice != marked && isRule(l.text) && !isSigned {
			d.unsigned, isSigned = w.len(), l.text == signatureMark
		}
		l.inWording = w.addLine(l.text)
		p := &d.passages[len(d.passages)-1]
		p.lines.end, p.inWording.end, p.endsStress = i+1, w.len(), w.next.has(stressEdge)
		prev = *l
	}
	d.wording = w.finish()
	return d
}

// continues reports whether next belongs to the passage of prev. A change of
// ">" depth does not part them, since careless wrapping causes one.
func continues(prev, next line) bool {
	isEnd := prev.endsParagraph || prev.introduces || endsWithStop(prev.text) || endsWithColon(prev.text)
	return !isEnd && prev.voice == next.voice && !isRule(next.text)
}
