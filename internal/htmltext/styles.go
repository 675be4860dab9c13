package htmltext

import (
	"cmp"
	"slices"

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
	rules  map[key][]*rule
	inline map[string][]declaration // by the text of the attribute, which mail repeats a lot
	count  int                      // of rules
	size   int                      // of the sheets, in bytes
	budget budget
	list   []declaration // of the element in hand
}

func newStyles() *styles {
	return &styles{rules: map[key][]*rule{}, inline: map[string][]declaration{}}
}

func (s *styles) overLimit() bool { return s.size > maxStyles || s.budget.isSpent() }

// A cssBlock is an at-rule or a rule whose end has not been read.
type cssBlock struct {
	screens      screenSet
	selectors    []css.Token
	declarations []declaration
}

// addSheet adds the rules of a <style> with that media attribute.
func (s *styles) addSheet(sheet, media string) {
	if s.size += len(sheet); s.overLimit() {
		return
	}
	blocks := []cssBlock{{screens: screenSet{true, true}.narrowed(media)}}
	p := css.NewParser(parse.NewInputString(sheet), false)
	for {
		current := &blocks[len(blocks)-1]
		switch kind, _, name := p.Next(); kind {
		case css.ErrorGrammar:
			if !p.HasParseError() {
				return
			}
		case css.BeginAtRuleGrammar:
			blocks = append(blocks, cssBlock{screens: current.screens.inside(string(name), source(p.Values()))})
		case css.BeginRulesetGrammar:
			blocks = append(blocks, cssBlock{screens: current.screens, selectors: slices.Clone(p.Values())})
		case css.DeclarationGrammar, css.CustomPropertyGrammar:
			if current.screens != (screenSet{}) {
				current.declarations = appendDeclaration(current.declarations, name, p.Values())
			}
		case css.EndRulesetGrammar, css.EndAtRuleGrammar:
			s.addRules(current)
			blocks = blocks[:max(len(blocks)-1, 1)]
		}
	}
}

func (s *styles) addRules(b *cssBlock) {
	if len(b.declarations) == 0 {
		return
	}
	selectors, _ := parseSelectors(b.selectors)
	for _, selector := range selectors {
		s.count++
		r := &rule{
			selector:     selector,
			screens:      b.screens,
			specificity:  selector.specificity(),
			order:        s.count,
			declarations: b.declarations,
		}
		s.rules[selector.key()] = append(s.rules[selector.key()], r)
	}
}

// apply works out how e looks on each screen.
func (s *styles) apply(e *element) {
	for _, a := range e.attributes {
		s.budget.spend(1 + len(a.Val)/stepBytes)
	}
	rules, inline := s.matching(e), s.parseInline(e.attr("style"))
	onDesktop := s.applyOn(desktop, e, rules, inline)
	e.isBlock = e.role.isBlock() || onDesktop[display] == "block"
	e.marks = e.parent.marks | marksOf(e.atom, &onDesktop)

	isResponsive := slices.ContainsFunc(rules, func(r *rule) bool { return r.screens[phone] != r.screens[desktop] })
	if !isResponsive && e.parent.looks[phone] == e.parent.looks[desktop] {
		e.looks[phone] = e.looks[desktop]
		return
	}
	s.applyOn(phone, e, rules, inline)
}

// applyOn sets the look of e on one screen, and returns the style that it has there.
func (s *styles) applyOn(screen int, e *element, rules []*rule, inline []declaration) style {
	list := s.cascade(screen, e, rules, inline)
	inherited := e.parent.looks[screen]
	for _, d := range list {
		if d.isVariable() {
			s.budget.spend(storeSteps)
			inherited.variables = &variable{name: d.name, value: d.value, outer: inherited.variables}
		}
	}
	var own style
	for _, d := range list {
		switch {
		case d.name == "":
			s.set(&own, d)
		case !d.isVariable() && !s.budget.isSpent():
			for _, p := range appendProperties(nil, d.name, inherited.variables.substitute(d.value, &s.budget), d.important) {
				s.set(&own, p)
			}
		}
	}
	e.looks[screen] = inherited.with(e, &own)
	return own
}

func (s *styles) set(own *style, d declaration) {
	own[d.property] = d.value
	if isFormula(d.value) {
		s.budget.spend(formulaSteps * len(d.value))
	}
}

// cascade returns the declarations for e on that screen, the strongest last.
func (s *styles) cascade(screen int, e *element, rules []*rule, inline []declaration) []declaration {
	s.list = appendHints(s.list[:0], &e.token)
	add := func(list []declaration, important bool) {
		for _, d := range list {
			if d.important == important {
				s.list = append(s.list, d)
			}
		}
	}
	for _, important := range []bool{false, true} {
		for _, r := range rules {
			if r.screens[screen] {
				add(r.declarations, important)
			}
		}
		add(inline, important)
	}
	return s.list
}

// matching returns the rules that select e, the strongest last.
func (s *styles) matching(e *element) []*rule {
	if len(s.rules) == 0 {
		return nil
	}
	s.budget.spend(storeSteps)
	e.node = newNode(e)
	var matched []*rule
	try := func(k key) {
		for _, r := range s.rules[k] {
			if r.selector.matches(e.node, &s.budget) {
				matched = append(matched, r)
				s.budget.spend(storeSteps * len(r.declarations))
			}
		}
	}
	try(anyNode)
	try(key{name: e.name})
	if id := e.attr("id"); id != "" {
		try(key{kind: '#', name: id})
	}
	for _, class := range e.node.classes {
		try(key{kind: '.', name: class})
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
