package mailtext

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A passage is the least that is kept or dropped as one: whole lines, up to the
// end of a sentence or paragraph. So a changed word keeps its sentence.
type passage struct {
	voice      voice
	opensQuote bool
	inBody     span
	inWording  span
}

// A span is a range of bytes.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// A voice is whose words a line appears to hold. It says only what may be
// dropped; whether an earlier message has the same words decides.
type voice uint8

const (
	own      voice = iota // the sender's
	marked                // behind ">"
	unmarked              // below a header block or an attribution, as Outlook quotes
)

// A line is a line of a body that is not blank.
type line struct {
	text          string // without its ">" marks
	inBody        span
	voice         voice
	endsParagraph bool
	isField       bool // "Label: value"
	introduces    bool // a quote may begin on the next line
}

// A document is a body made ready for comparing.
type document struct {
	body     string
	passages []passage
	wording  wording
}

func parse(body string) *document {
	d := &document{body: body}
	var w wordingBuilder
	var prev line
	for i, l := range scanLines(body) {
		if i == 0 || !continues(prev, l) {
			w.beginPassage(l.voice)
			d.passages = append(d.passages, passage{
				voice:      l.voice,
				opensQuote: l.voice != own && (prev.voice == own || prev.introduces),
				inBody:     l.inBody,
				inWording:  span{start: w.len()},
			})
		}
		w.addLine(l.text)
		p := &d.passages[len(d.passages)-1]
		p.inBody.end, p.inWording.end = l.inBody.end, w.len()
		prev = l
	}
	d.wording = w.finish()
	return d
}

// continues reports whether next belongs to the passage of prev. A change of
// ">" depth does not part them, since careless wrapping causes one.
func continues(prev, next line) bool {
	const signatureMark = "--"
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(prev.text, closers))
	return prev.voice == next.voice && !prev.endsParagraph && !prev.introduces &&
		!endsSentence(last) && !isColon(last) && next.text != signatureMark
}

func scanLines(body string) []line {
	var lines []line
	offset, unmarkedVoice := 0, own
	for raw := range strings.SplitSeq(body, "\n") {
		text := strings.TrimLeft(raw, "> \t\u00a0")
		l := line{text: strings.TrimSpace(text), inBody: span{offset, offset + len(raw)}, voice: marked}
		offset += len(raw) + 1

		last := len(lines) - 1
		if l.text == "" {
			if last >= 0 {
				lines[last].endsParagraph = true
			}
			continue
		}
		if !strings.Contains(raw[:len(raw)-len(text)], ">") {
			if last >= 0 && lines[last].introduces && lines[last].voice == own {
				unmarkedVoice = unmarked // Nothing shows where such a quote ends.
			}
			l.voice = unmarkedVoice
		}
		l.isField = isField(l.text)
		lines = append(lines, l)
		lines[last+1].introduces = endsIntroduction(lines)
	}
	return lines
}

// endsIntroduction reports whether the last of lines has the shape, in any
// language, of what mail programs put above a quote: a banner between dashes,
// an attribution that ends in a colon, or a block of header fields.
func endsIntroduction(lines []line) bool {
	const attributionLines, headerLines, headerFields = 2, 8, 3
	l := lines[len(lines)-1]
	if strings.HasPrefix(l.text, "---") && strings.HasSuffix(l.text, "---") {
		return strings.Trim(l.text, "-| ") != ""
	}
	if last, _ := utf8.DecodeLastRuneInString(l.text); isColon(last) {
		if hasStamp(lines[max(len(lines)-attributionLines, 0):]) {
			return true
		}
	}
	block, fields := lines[max(len(lines)-headerLines, 0):], 0
	for _, l := range block {
		if l.isField {
			fields++
		}
	}
	return l.isField && fields >= headerFields && hasStamp(block)
}

var stamp = regexp.MustCompile(`\w@\w|\d[:.]\d\d`)

// hasStamp reports whether the lines hold an address or a time of day.
func hasStamp(lines []line) bool {
	for _, l := range lines {
		if stamp.MatchString(l.text) {
			return true
		}
	}
	return false
}

func isField(text string) bool {
	const maxLabel = 32 // bytes
	head := text[:min(len(text), maxLabel)]
	colon := strings.IndexFunc(head, isColon)
	return colon > 0 && !strings.ContainsAny(head[:colon], "0123456789,.<") && !strings.HasPrefix(text[colon:], "://")
}

func isColon(r rune) bool { return r == ':' || r == '：' }
