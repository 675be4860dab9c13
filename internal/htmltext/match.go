package htmltext

import (
	"slices"
	"strconv"
	"strings"
)

// Selectors are matched here because cascadia needs the whole document as a
// tree, and puts no bound on its work.

// A node is what a selector can ask of an element as it opens.
type node struct {
	name string
	attributes
	classes  []string // sorted
	parent   *node
	previous *node // sibling
	place    int   // among its siblings, from 1
}

// newNode returns the node of e, which becomes the last child of its parent.
func newNode(e *element) *node {
	n := &node{
		name:       e.name,
		attributes: e.attributes,
		classes:    strings.Fields(e.attr("class")),
		parent:     e.parent.node,
		previous:   e.parent.lastChild,
		place:      1,
	}
	slices.Sort(n.classes)
	n.classes = slices.Compact(n.classes)
	if n.previous != nil {
		n.place += n.previous.place
	}
	e.parent.lastChild = n
	return n
}

// matches reports whether s selects n. It gives up when the budget is spent.
func (s selector) matches(n *node, b *budget) bool {
	if len(s) == 0 {
		return true
	}
	if n == nil || b.isSpent() {
		return false
	}
	last, rest := &s[len(s)-1], s[:len(s)-1]
	if !last.isStep() {
		return last.holds(n, b) && rest.matches(n, b)
	}
	for n = last.step(n); n != nil && !b.isSpent(); n = last.step(n) {
		if rest.matches(n, b) {
			return true
		}
		if last.kind == '>' || last.kind == '+' {
			break
		}
	}
	return false
}

func (t *test) step(from *node) *node {
	if t.kind == '+' || t.kind == '~' {
		return from.previous
	}
	return from.parent
}

func (t *test) holds(n *node, b *budget) bool {
	b.spend(1 + len(t.name)/stepBytes)
	switch t.kind {
	case 0:
		return t.name == "*" || t.name == n.name
	case '.':
		_, ok := slices.BinarySearch(n.classes, t.name)
		return ok
	}
	b.spend(len(n.attributes))
	switch t.kind {
	case '#':
		return n.attr("id") == t.name
	case '[':
		value, ok := n.lookup(t.name)
		b.spend(len(value) / stepBytes)
		return ok && t.accepts(value)
	}
	return t.isInClass(n, b)
}

// accepts reports whether an attribute with that value passes t.
func (t *test) accepts(value string) bool {
	switch t.operator {
	case "":
		return true
	case "=":
		return value == t.value
	case "~=":
		return slices.Contains(strings.Fields(value), t.value)
	case "|=":
		return strings.HasPrefix(value+"-", t.value+"-")
	case "^=":
		return t.value != "" && strings.HasPrefix(value, t.value)
	case "$=":
		return t.value != "" && strings.HasSuffix(value, t.value)
	}
	return t.value != "" && strings.Contains(value, t.value)
}

// isInClass reports whether n is of the pseudo-class t.
func (t *test) isInClass(n *node, b *budget) bool {
	switch t.name {
	case "root":
		return n.parent == nil
	case "first-child":
		return n.place == 1
	case "nth-child(":
		return strconv.Itoa(n.place) == t.value
	case "link":
		return n.name == "a" && n.has("href")
	case "checked":
		return n.has("checked")
	}
	isAny := slices.ContainsFunc(t.inner, func(s selector) bool { return s.matches(n, b) })
	return isAny == (t.name == "is(")
}
