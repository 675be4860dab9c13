package mailtext

import "strings"

const (
	// The least wording that is folded, in bytes. A short line below a rule may be
	// an answer, but not one below the mark of a signature.
	minSignature = 8
	minClosing   = 24

	maxClosingLines = 16 // of a signature that has no rule above it
)

// A closing is a signature or a footer, by its wording. One that does not begin
// with a rule is known only by its repeating, so it belongs to its sender.
type closing struct{ sender, wording string }

// foldClosings returns the signatures and footers that an earlier message has
// too, among those lines of the newest message. It notes the others.
func (h *history) foldClosings(d *document, lines span) []fold {
	var folds []fold
	for start := lines.start; start < lines.end; {
		end := start + 1
		for end < lines.end && !isRule(d.lines[end].text) && d.lines[end].voice == d.lines[start].voice {
			end++
		}
		if f, ok := h.foldClosing(d, span{start: start, end: end}); ok {
			folds = append(folds, f)
		}
		start = end
	}
	return folds
}

// foldClosing looks for the longest closing that ends a block of lines.
func (h *history) foldClosing(d *document, block span) (fold, bool) {
	if d.lines[block.end-1].introduces {
		return fold{}, false
	}
	newest := len(h.messages) - 1
	for i := block.start; i < block.end; i++ {
		words := span{start: d.lines[i].inWording.start, end: d.lines[block.end-1].inWording.end}
		key := closing{wording: words.of(d.wording.text)}
		switch {
		case i == 0: // All of a message is never a closing.
			continue
		case d.lines[i].text == signatureMark && words.len() >= minSignature:
		case words.len() < minClosing:
			return fold{}, false
		case isRule(d.lines[i].text):
		case i > block.start && block.end-i <= maxClosingLines && maySignOff(d.lines[i-1:block.end]):
			key.sender = h.messages[newest].address
		default:
			continue
		}
		seen, ok := h.closings[key]
		if !ok {
			h.closings[key] = place{message: newest, offset: words.start}
			continue
		}
		if seen.message != newest && d.wording.repeats(words, h.messages[seen.message].wording, seen.offset) {
			return fold{kind: sameClosing, lines: span{start: i, end: block.end}, source: seen.message}, true
		}
	}
	return fold{}, false
}

// maySignOff reports whether a signature may begin at the second of lines. It
// has several lines, and the first, such as a name, is short and no sentence.
func maySignOff(lines []line) bool {
	const maxName = 40 // bytes
	above, first := lines[0], lines[1]
	isApart := above.endsParagraph || endsWithStop(above.text) || strings.HasSuffix(above.text, ",")
	isName := len(first.text) <= maxName && !endsWithStop(first.text) && !endsWithColon(first.text)
	return len(lines) > 2 && first.voice == own && isApart && isName
}
