package htmltext

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// A rule is one selector of a style sheet with its declarations.
type rule struct {
	selector     selector
	screens      screenSet
	specificity  int
	order        int
	declarations []declaration
}

// styles holds the CSS of a document, and works out the look of each element.
type styles struct {
	rules  map[test][]*rule         // by the last test of their selector
	inline map[string][]declaration // by the text of the attribute, which mail repeats a lot
	count  int                      // of rules
	size   int                      // of the sheets, in bytes
	steps  int
}

func newStyles() *styles {
	return &styles{rules: map[test][]*rule{}, inline: map[string][]declaration{}}
}

func (s *styles) overLimit() bool { return s.size > maxStyles || s.steps > maxSteps }

// addSheet adds the rules of a <style> with that media attribute.
func (s *styles) addSheet(sheet, media string) {
	if s.size += len(sheet); s.overLimit() {
		return
	}
	// A block is an at-rule or a rule whose end has not been read.
	type block struct {
		screens      screenSet
		selectors    []selector
		declarations []declaration
	}
	blocks := []block{{screens: screenSet{true, true}.narrowed(media)}}
	p := css.NewParser(parse.NewInputString(sheet), false)
	for {
		current := &blocks[len(blocks)-1]
		switch kind, _, name := p.Next(); kind {
		case css.ErrorGrammar:
			if !p.HasParseError() {
				return
			}
		case css.BeginAtRuleGrammar:
			var inside block
			if string(name) == "@media" {
				inside.screens = current.screens.narrowed(source(p.Values()))
			}
			blocks = append(blocks, inside)
		case css.BeginRulesetGrammar:
			inside := block{screens: current.screens, selectors: parseSelectors(p.Values())}
			blocks = append(blocks, inside)
		case css.DeclarationGrammar:
			if len(current.selectors) > 0 {
				current.declarations = appendDeclaration(current.declarations, name, p.Values())
			}
		case css.EndRulesetGrammar, css.EndAtRuleGrammar:
			for _, selector := range current.selectors {
				s.add(&rule{selector: selector, screens: current.screens, declarations: current.declarations})
			}
			blocks = blocks[:max(len(blocks)-1, 1)]
		}
	}
}

func (s *styles) add(r *rule) {
	if len(r.declarations) == 0 || r.screens == (screenSet{}) {
		return
	}
	s.count++
	r.order, r.specificity = s.count, r.selector.specificity()
	last := r.selector[len(r.selector)-1]
	s.rules[last] = append(s.rules[last], r)
}

// apply works out how e looks on each screen.
func (s *styles) apply(e *element) {
	s.steps += (len(e.style) + len(e.class) + len(e.id) + len(e.href)) / stepBytes
	rules, inline := s.matching(e), s.parseInline(e.style)
	var onDesktop style
	onDesktop.cascade(e.hints, rules, inline, desktop)
	e.looks[desktop] = e.parent.looks[desktop].with(e, &onDesktop)
	e.isBlock = e.role.isBlock() || onDesktop[display] == "block"
	e.marks = e.parent.marks | marksOf(e.atom, &onDesktop)

	isResponsive := slices.ContainsFunc(rules, func(r *rule) bool { return r.screens[phone] != r.screens[desktop] })
	if !isResponsive && e.parent.looks[phone] == e.parent.looks[desktop] {
		e.looks[phone] = e.looks[desktop]
		return
	}
	var onPhone style
	onPhone.cascade(e.hints, rules, inline, phone)
	e.looks[phone] = e.parent.looks[phone].with(e, &onPhone)
}

// matching returns the rules that select e, the strongest last.
func (s *styles) matching(e *element) []*rule {
	if len(s.rules) == 0 {
		return nil
	}
	var matched []*rule
	try := func(last test) {
		for _, r := range s.rules[last] {
			if r.selector.matches(e, &s.steps) {
				matched = append(matched, r)
				s.steps += len(r.declarations)
			}
		}
	}
	e.classes = strings.Fields(e.class)
	slices.Sort(e.classes)
	e.classes = slices.Compact(e.classes)
	try(test{value: "*"})
	try(test{value: e.name})
	try(test{kind: '#', value: e.id})
	for _, class := range e.classes {
		try(test{kind: '.', value: class})
	}
	slices.SortFunc(matched, func(a, b *rule) int { return cmp.Or(a.specificity-b.specificity, a.order-b.order) })
	return matched
}

func (s *styles) parseInline(attribute string) []declaration {
	if len(attribute) > maxStyles {
		s.size += len(attribute)
		return nil
	}
	list, ok := s.inline[attribute]
	if !ok && attribute != "" {
		list = parseInline(attribute)
		s.inline[attribute] = list
	}
	return list
}

// cascade sets each property to its strongest declaration on that screen.
func (s *style) cascade(hints []declaration, rules []*rule, inline []declaration, screen int) {
	var isImportant [properties]bool
	set := func(list []declaration) {
		for _, d := range list {
			if d.important || !isImportant[d.property] {
				s[d.property], isImportant[d.property] = d.value, d.important
			}
		}
	}
	set(hints)
	for _, r := range rules {
		if r.screens[screen] {
			set(r.declarations)
		}
	}
	set(inline)
}
