package htmltext

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxReopened is how many badly nested elements are carried past an end tag.
const maxReopened = 8

// An element is a tag that is open.
type element struct {
	token
	role    role
	parent  *element // what it inherits from
	looks   [screens]look
	isBlock bool // by its tag or by its style
	marks   marks
	carried []token // the formatting outside a cell, which goes on after it
	context

	node, lastChild *node // nil without a style sheet

	// Places among the open elements.
	outer int // of the next one of its family
	block int // of the innermost block, which may be this one
	item  int // of the innermost block that a new list item does not look out of
	scope int // of the innermost table, cell or template, which end tags do not leave
}

// confinesFormatting reports whether formatting is carried neither into e nor out of it.
func (e *element) confinesFormatting() bool { return e.role == cell || e.atom == atom.Template }

// A tree follows which elements are open, and tells a renderer of each. Where
// tags are missing or out of order it does what a browser does, since that
// decides which text an element hides.
type tree struct {
	renderer  *renderer
	styles    *styles
	open      []*element
	innermost map[string]int // the place of each family in open; 0 if it has none
	carried   []token        // formatting that a block's end closed, to open again
}

// newTree reads ahead in src for what applies to all of it, wherever it stands:
// the style sheets, and the attributes of <html> and <body>. It returns the rest of
// src after its head, which has nothing else to give.
func newTree(src string, r *renderer) (t *tree, rest string) {
	t, rest = &tree{renderer: r, styles: newStyles(), innermost: map[string]int{}}, src
	root, body := impliedTag(atom.Html), impliedTag(atom.Body)
	last := max(lastTag(src, "style"), lastTag(src, "body"), lastTag(src, "html"))
	for tag := range tokens(src) {
		switch tag.atom {
		case atom.Style:
			t.styles.addSheet(tag.text, tag.attr("media"))
		case atom.Html:
			root.merge(tag)
		case atom.Body:
			body.merge(tag)
		}
		if tag.inHead && !tag.isUnclosed {
			rest = src[tag.end:]
		}
		if tag.end > last {
			break
		}
	}
	// Place 0 holds no element, so that 0 can stand for none.
	t.open = []*element{{looks: [screens]look{defaultLook, defaultLook}}}
	t.push(root)
	t.push(body)
	return t, rest
}

func impliedTag(a atom.Atom) *token {
	return &token{kind: html.StartTagToken, atom: a, name: a.String()}
}

// merge adds the attributes that t lacks, as a browser does with a second <body>.
func (t *token) merge(other *token) {
	for _, a := range other.attributes {
		if len(t.attributes) < maxAttributes && !t.has(a.Key) {
			t.attributes = append(t.attributes, a)
		}
	}
}

func (t *tree) overLimit() bool { return len(t.open) > maxDepth || t.styles.overLimit() }

func (t *tree) top() *element { return t.open[len(t.open)-1] }

func (t *tree) text(s string) {
	t.reopen()
	t.renderer.text(s, t.parentFor(inline))
}

func (t *tree) start(tag *token) {
	if tag.isUnclosed {
		t.renderer.hide(tag.text)
	}
	if tag.inHead || tag.atom == atom.Html || tag.atom == atom.Head || tag.atom == atom.Body {
		return
	}
	r := roleOf(tag.atom)
	t.closeImplied(tag, r)
	if !r.isBlock() {
		t.reopen()
	}
	t.renderer.open(t.push(tag))
	// A browser ignores the slash of <div/>, but not that of <path/> in a drawing.
	isEmpty := tag.kind == html.SelfClosingTagToken && (tag.atom == 0 || tag.atom == atom.Svg)
	if r == void || isEmpty || tag.opensMetadata() {
		t.closeTop()
	}
}

// closeImplied closes the elements that end where tag begins.
func (t *tree) closeImplied(tag *token, r role) {
	if r.isTablePart() {
		t.makeRoomInTable(tag, r)
		return
	}
	if r.isBlock() || tag.atom == atom.Hr {
		t.closeInScope(t.innermost["p"])
	}
	family := tag.family()
	switch same := t.innermost[family]; family {
	case "li", "dd":
		if same == t.top().item {
			t.closeInScope(same)
		}
	case "h1", "option":
		if same == len(t.open)-1 {
			t.close(same)
		}
	case "table", "button":
		t.closeInScope(same)
	case "a":
		t.end(tag)
	}
}

// makeRoomInTable closes what cannot hold tag, and opens the parts that it needs above it.
func (t *tree) makeRoomInTable(tag *token, r role) {
	holder := t.innermost["table"]
	if holder == 0 {
		t.close(t.innermost[tag.family()])
		return
	}
	if r > rowGroup {
		holder = max(holder, t.innermost["tbody"])
	}
	if r > row {
		holder = max(holder, t.innermost["tr"])
	}
	t.closeInside(holder)
	if r > rowGroup && t.top().role == table {
		t.renderer.open(t.push(impliedTag(atom.Tbody)))
	}
	if r > row && t.top().role == rowGroup {
		t.renderer.open(t.push(impliedTag(atom.Tr)))
	}
}

func (t *tree) end(tag *token) {
	at := t.innermost[tag.family()]
	switch r := roleOf(tag.atom); {
	case tag.atom == atom.Html || tag.atom == atom.Body: // What follows is still in the body.
	case tag.atom == atom.Br:
		t.start(impliedTag(atom.Br))
	case r == table || r.isTablePart():
		if at >= t.innermost["table"] {
			t.close(at)
		}
	case r.isBlock():
		t.closeInScope(at)
	case r == formatting:
		t.endFormatting(tag, at)
	case at > t.top().block:
		t.close(at)
	}
}

// endFormatting ends an element such as <font>, but none of the blocks in it.
func (t *tree) endFormatting(tag *token, at int) {
	if i := slices.IndexFunc(t.carried, func(c token) bool { return c.atom == tag.atom }); i >= 0 {
		t.carried = slices.Delete(t.carried, i, i+1)
		return
	}
	if at > t.top().block {
		t.close(at)
		return
	}
	if at <= t.top().scope || len(t.open)-at > maxReopened {
		return
	}
	var inside []token
	for _, e := range t.open[at+1:] {
		inside = append(inside, e.token)
	}
	for len(t.open) > at {
		t.pop()
	}
	for i := range inside {
		t.renderer.inherit(t.push(&inside[i]))
	}
}

func (t *tree) closeInScope(at int) {
	if at >= t.top().scope {
		t.close(at)
	}
}

// close closes the element at that place, if there is one, and all inside it.
func (t *tree) close(at int) {
	if at > 0 {
		t.closeInside(at)
		t.closeTop()
	}
}

// closeInside closes what is open inside the element at that place. Formatting
// is carried on, up to the end of its cell.
func (t *tree) closeInside(at int) {
	for len(t.open) > at+1 {
		if e := t.top(); e.role == formatting && len(t.carried) < maxReopened {
			t.carried = slices.Insert(t.carried, 0, e.token)
		}
		t.closeTop()
	}
}

func (t *tree) closeTop() {
	e := t.pop()
	t.renderer.close(e)
	if e.confinesFormatting() {
		t.carried = e.carried
	}
}

func (t *tree) reopen() {
	for i := range t.carried {
		t.renderer.inherit(t.push(&t.carried[i]))
	}
	t.carried = t.carried[:0]
}

// parentFor returns what new content of that role inherits from. Content that
// is in a table but in no cell is shown outside the table.
func (t *tree) parentFor(r role) *element {
	top, at := t.top(), t.innermost["table"]
	isBetweenCells := top.role == table || top.role == rowGroup || top.role == row
	if isBetweenCells && !r.isTablePart() && at > 0 {
		return t.open[at].parent
	}
	return top
}

func (t *tree) push(tag *token) *element {
	family, at := tag.family(), len(t.open)
	e := t.spare()
	*e = element{
		token: *tag,
		role:  roleOf(tag.atom),
		outer: t.innermost[family],
		block: t.top().block,
		item:  t.top().item,
		scope: t.top().scope,
	}
	e.parent = t.parentFor(e.role)
	if e.role.isBlock() {
		e.block = at
	}
	if e.role.isBlock() && e.atom != atom.Div && e.atom != atom.P && e.atom != atom.Address {
		e.item = at
	}
	if e.role == table || e.confinesFormatting() {
		e.scope = at
	}
	if e.confinesFormatting() {
		e.carried, t.carried = t.carried, nil
	}
	t.styles.apply(e)
	t.open = append(t.open, e)
	t.innermost[family] = at
	return e
}

// spare returns an element to fill: the one that was last in the next place, if
// there was one. Mail has many elements, and few are open at a time.
func (t *tree) spare() *element {
	if len(t.open) < cap(t.open) {
		if e := t.open[:len(t.open)+1][len(t.open)]; e != nil {
			return e
		}
	}
	return new(element)
}

func (t *tree) pop() *element {
	e := t.top()
	t.open = t.open[:len(t.open)-1]
	t.innermost[e.family()] = e.outer
	return e
}
