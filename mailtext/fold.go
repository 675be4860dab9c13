package mailtext

import "gmailmcp.example/gmailmcp"

// A fold is a run of lines that gives way to a notice, because an earlier message has them.
type fold struct {
	kind   foldKind
	lines  span
	source int // the earlier message
}

type foldKind uint8

const (
	wholeQuote    foldKind = iota // all of the source
	unsignedQuote                 // all but its signature
	partQuote
	sameHeader  // the introduction of a quote, with other text below it
	sameClosing // a signature or a footer
)

func (f fold) isQuote() bool { return f.kind != sameHeader && f.kind != sameClosing }

// trails reports whether f is a footer or more history directly below prev, so
// that the notice for prev will do for both.
func (f fold) trails(prev fold) bool {
	return f.lines.start == prev.lines.end && (f.kind == sameClosing || f.kind == partQuote && prev.isQuote())
}

// fold returns what may be left out of d, the text of m, in order. It makes m a
// source for later messages.
func (h *history) fold(m *gmailmcp.Message, d *document) []fold {
	var folds []fold
	done := 0
	add := func(f fold) {
		folds = append(folds, h.foldClosings(d, span{start: done, end: f.lines.start})...)
		folds = append(folds, f)
		done = f.lines.end
	}
	for _, q := range h.add(m, d) {
		quoted := span{start: d.passages[q.first].lines.start, end: d.passages[q.last].lines.end}
		intro := h.introduction(d, span{start: done, end: quoted.start}, h.messages[q.source])
		switch {
		case intro.end == quoted.start:
			quoted.start = intro.start
		case intro.len() > 0:
			add(fold{kind: sameHeader, lines: intro, source: q.source})
		}
		add(fold{kind: q.kind, lines: quoted, source: q.source})
	}
	return append(folds, h.foldClosings(d, span{start: done, end: len(d.lines)})...)
}
