package htmltext

import (
	"regexp"
	"strings"

	"gmailmcp.example/gmailmcp/internal/printable"
)

// emptyAlt matches a description that says nothing.
var emptyAlt = regexp.MustCompile(`(?i)^(spacer|\S+\.(gif|png|jpe?g|svg|webp))?$`)

// image writes the description of an image. In a link it holds it back, since
// the words that follow often say the same.
func (r *renderer) image(e *element) {
	if !e.onAnyScreen(look.showsImages) {
		return
	}
	alt := strings.TrimSpace(printable.Visible(e.attr("alt")))
	if emptyAlt.MatchString(alt) {
		alt = ""
	}
	switch {
	case e.link != nil:
		r.prepare(alt, e)
		if hasText := r.out.Len() > r.linkStart; !hasText || !isIcon(alt) {
			r.linkedAlt = alt
		}
	case alt != "" && !r.justNoted(alt):
		r.prepare(alt, e)
		r.flow(" " + imageNote(alt) + " ")
	}
}

// justNoted reports whether the line above is the same image. In a table's cell, a repeat may be data.
func (r *renderer) justNoted(alt string) bool {
	return strings.HasSuffix(r.out.String(), "\n"+imageNote(alt)) && !r.cells.continuesRow()
}

func imageNote(alt string) string { return "[image: " + alt + "]" }

// isIcon reports whether alt is like "red arrow", which adds nothing to the words of a link.
func isIcon(alt string) bool {
	return strings.Count(alt, " ") < 2 && len(alt) <= 16 && !strings.ContainsAny(alt, "0123456789")
}

// dropCaptionedImage forgets the image that was held back if text, the next
// words, is its caption, or if it is only an icon of their link.
func (r *renderer) dropCaptionedImage(text string, l *link) {
	const minShortened = 12 // bytes of a title that a shop has cut off
	if r.linkedAlt == "" {
		return
	}
	title, isShortened := strings.CutSuffix(strings.Replace(text, "…", "...", 1), "...")
	isCaption := strings.HasPrefix(text, r.linkedAlt) ||
		isShortened && len(title) >= minShortened && strings.HasPrefix(r.linkedAlt, title)
	if isCaption || l.leadsAlike(r.link) && isIcon(r.linkedAlt) {
		r.linkedAlt = ""
	}
}

func (r *renderer) writeLinkedImage() {
	if r.linkedAlt != "" {
		r.insert(imageNote(r.linkedAlt))
		r.linkedAlt = ""
	}
}
