package mailtext

import (
	"slices"
	"strings"

	"gmailmcp.example/gmailmcp"
)

// Sizes are in bytes of wording.
const (
	// minExcerpt is the shortest part of a message that is dropped. A shorter one
	// was picked to be answered, or is an answer that has been given before.
	minExcerpt = 96
	// minUnmarked is the shortest whole message that is dropped when only a
	// header block shows it to be a quote.
	minUnmarked = 16
	// maxShortPassages is the most that a message under minExcerpt is taken to have.
	maxShortPassages = 12
)

// A history finds quotes of the messages that were added to it.
type history struct {
	messages []source
	// openings maps the minExcerpt bytes from the start of a sentence, or all
	// of a shorter message, to the first and the latest message that has them.
	// Trying only two keeps the search linear, and a miss only keeps a quote.
	openings map[string][2]place
}

func newHistory() *history { return &history{openings: map[string][2]place{}} }

// senderNames returns what a header block may call the sender of m, in lower case.
func senderNames(m *gmailmcp.Message) []string {
	address := strings.ToLower(m.Sender)
	return []string{address, strings.ToLower(displayNames(m)[address])}
}

// A source is a message that later ones may quote.
type source struct {
	wording
	unsigned int
	sender   []string // the address and name, in lower case
}

// isNamedIn reports whether header names the sender of s.
func (s source) isNamedIn(header string) bool {
	header = strings.ToLower(header)
	return slices.ContainsFunc(s.sender, func(name string) bool { return name != "" && strings.Contains(header, name) })
}

// A place is an offset in the wording of a message.
type place struct{ message, offset int }

// A quote is a run of passages that an earlier message has too.
type quote struct {
	first, last int // passages
	source      int // message
	whole       bool
}

// add returns the quotes in d, in order, and makes d a source for later ones.
func (h *history) add(d *document, sender []string) []quote {
	quotes := h.find(d)
	h.messages = append(h.messages, source{d.wording, d.unsigned, sender})
	for _, n := range []int{len(d.wording.text), d.unsigned} {
		if 0 < n && n < minExcerpt {
			h.note(d.wording.text[:n], 0)
		}
	}
	// What d quotes is noted where it was said. Its first passage is noted
	// regardless, so that a quote of all of d is found.
	next := 0
	for _, q := range quotes {
		h.noteSentences(d, d.passages[next:max(q.first, 1)])
		next = q.last + 1
	}
	h.noteSentences(d, d.passages[next:])
	return quotes
}

func (h *history) noteSentences(d *document, passages []passage) {
	w := d.wording
	for _, p := range passages {
		for i := p.inWording.start; i < p.inWording.end && i+minExcerpt <= len(w.text); i++ {
			if w.gaps[i].has(sentenceStart) {
				h.note(w.text[i:i+minExcerpt], i)
			}
		}
	}
}

// note records that the newest message has opening at offset.
func (h *history) note(opening string, offset int) {
	here := place{len(h.messages) - 1, offset}
	switch seen, ok := h.openings[opening]; {
	case !ok:
		h.openings[opening] = [2]place{here, here}
	case seen[1].message != here.message:
		h.openings[opening] = [2]place{seen[0], here}
	}
}

func (h *history) find(d *document) []quote {
	var quotes []quote
	for i := 0; i < len(d.passages); {
		best, next := quote{last: -1}, i+1
		for _, from := range h.candidates(d, i) {
			q, stopped := h.follow(d, i, from)
			if q.last > best.last {
				best = q
			}
			next = max(next, stopped) // Never going back keeps the search linear.
		}
		if best.last >= i {
			quotes = append(quotes, best)
		}
		i = next
	}
	return quotes
}

// candidates returns where a quote that begins with passage i may come from.
func (h *history) candidates(d *document, i int) []place {
	p := d.passages[i]
	if p.voice == own || p.inWording.len() == 0 {
		return nil
	}
	var places []place
	rest := d.wording.text[p.inWording.start:]
	if len(rest) >= minExcerpt {
		if seen, ok := h.openings[rest[:minExcerpt]]; ok {
			places = slices.Compact([]place{seen[0], seen[1]})
		}
	}
	if p.opensQuote { // It may be all of a short message.
		for _, last := range slices.Backward(d.passages[i:min(i+maxShortPassages, len(d.passages))]) {
			if n := last.inWording.end - p.inWording.start; n < minExcerpt {
				if seen, ok := h.openings[rest[:n]]; ok {
					return append(places, seen[1])
				}
			}
		}
	}
	return places
}

// follow compares d, from passage first on, with an earlier message. It returns
// the longest quote that may be dropped, whose last is -1 if there is none, and
// the passage at which the two part.
func (h *history) follow(d *document, first int, from place) (q quote, stopped int) {
	source := h.messages[from.message]
	q = quote{first: first, last: -1, source: from.message}
	if d.passages[first].voice == unmarked && !source.gaps[from.offset].has(ownSentence) {
		// Two people may have typed the same answer into the same unmarked quote.
		return q, first
	}
	// Anyone may write a short answer below a colon, a banner or a form.
	opening := d.passages[first]
	isAttributed := source.isNamedIn(opening.header)
	at := from.offset
	for i := first; i < len(d.passages); i++ {
		p := d.passages[i]
		// Careless wrapping leaves the end of a quoted line without its ">".
		// Any other line without one is the sender's, whoever said it before.
		if p.voice == own && source.gaps[at].has(lineStart|sentenceStart) {
			return q, i
		}
		for j := p.inWording.start; j < p.inWording.end; j++ {
			if at == len(source.text) || !d.wording.agrees(j, source.wording, at) {
				return q, i
			}
			at++
		}
		if p.endsStress && !source.gaps[at].has(stress) {
			return q, i
		}
		whole := from.offset == 0 && at == len(source.text)
		complete := whole || from.offset == 0 && at == source.unsigned
		isMarked := opening.voice == marked && p.voice != unmarked
		certain := at-from.offset >= minExcerpt || complete && (isMarked || isAttributed && at >= minUnmarked)
		// Ending in mid-sentence could hide that a "not" was cut off.
		if certain && source.gaps[at].has(sentenceStart) {
			q.last, q.whole = i, whole
		}
	}
	return q, len(d.passages)
}
