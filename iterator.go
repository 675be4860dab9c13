package gmailmcp

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

const (
	// maxPageSize is also the iterators' default: a page costs the same at any size.
	maxPageSize = 50
	// maxEmptyPages in a row end a listing. They fit in one minute's quota, so
	// the refusal is quick.
	maxEmptyPages = 20
	// maxWithheldPages is the same for pages that say why they are empty.
	maxWithheldPages = 100
)

type page[T any] struct {
	items   []T
	next    string
	omitted *OmittedContent
}

// A listing is how to walk the pages of one request.
type listing[T any] struct {
	tool  string
	first string // the token to start at
	fetch func(token string) (page[T], error)
	id    func(T) string
}

// all yields each item once, and then an error if any was withheld.
func (l listing[T]) all(yield func(T, error) bool) { l.upTo(0, nil)(yield) }

// upTo is all without the items to skip, and ending after limit others unless
// that is zero.
func (l listing[T]) upTo(limit int, skip func(id string) bool) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		count, wanted := 0, true
		withheld := map[OmissionReason]int{}
		err := l.walk(withheld, func(item T) bool {
			if skip != nil && skip(l.id(item)) {
				return true
			}
			count++
			wanted = yield(item, nil)
			return wanted && count != limit
		})
		if len(withheld) > 0 {
			err = cmp.Or(err, withheldError(l.tool, withheld))
			if e, ok := errors.AsType[*Error](err); ok {
				e.Withheld = withheld
			}
		}
		if err != nil && wanted {
			var none T
			yield(none, err)
		}
	}
}

// walk visits each item once, until visit returns false or the pages end.
func (l listing[T]) walk(withheld map[OmissionReason]int, visit func(T) bool) error {
	tokens, ids := map[string]bool{}, map[string]bool{}
	for token, empty := l.first, 0; ; {
		tokens[token] = true
		p, err := l.fetch(token)
		if err != nil {
			return err
		}
		p.omitted.addTo(withheld)
		empty++
		for _, item := range p.items {
			id := l.id(item)
			if ids[id] { // Mail that arrives meanwhile shifts the pages.
				continue
			}
			if id != "" {
				ids[id], empty = true, 0
			}
			if !visit(item) {
				return nil
			}
		}
		switch token = p.next; {
		case token == "":
			return nil
		case tokens[token]:
			return &Error{Tool: l.tool, kind: ErrProtocol, Message: "a page token came round again, so the listing is incomplete"}
		case empty >= maxEmptyPages && p.omitted == nil, empty >= maxWithheldPages:
			return &Error{
				Tool: l.tool, kind: ErrProtocol, Message: fmt.Sprintf("%d pages in a row brought nothing new, so the listing is incomplete", empty),
				Hint: fmt.Sprintf("narrow the query; the next PageToken was %q", token),
			}
		}
	}
}

func (o *OmittedContent) addTo(withheld map[OmissionReason]int) {
	if o == nil {
		return
	}
	// Its presence alone means that at least one item is missing.
	if len(o.OmittedReasonCounts) == 0 {
		withheld[OmissionUnspecified]++
	}
	for _, c := range o.OmittedReasonCounts {
		withheld[cmp.Or(c.Reason, OmissionUnspecified)] += max(1, c.OmittedCount)
	}
}

func withheldError(tool string, withheld map[OmissionReason]int) error {
	var counts []string
	for _, reason := range slices.Sorted(maps.Keys(withheld)) {
		counts = append(counts, fmt.Sprintf("%d for %s", withheld[reason], reason))
	}
	return &Error{
		Tool: tool, kind: ErrWithheld, Message: "at least " + strings.Join(counts, ", "),
		Hint: "it can be read only in Gmail",
	}
}

// checkPageSize keeps to the documented sizes. Paging brings the rest.
func checkPageSize(size *int) *Error {
	if *size < 0 {
		return invalid("pageSize", "is negative")
	}
	*size = min(*size, maxPageSize)
	return nil
}
