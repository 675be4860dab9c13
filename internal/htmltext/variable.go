package htmltext

import (
	"regexp"
	"strings"
)

// A variable is a custom property, such as --ink, and the head of a list of those
// that are set further out.
type variable struct {
	name, value string
	outer       *variable
}

// innermostUse matches a var() with its name and fallback, if it holds no other.
var innermostUse = regexp.MustCompile(`^var\( ?([^,() ]+) ?(?:,((?:[^()]|\([^()]*\))*))?\)`)

// substitute returns value with each var() replaced. If one is not set, has no
// fallback or refers to itself, a browser takes the whole for "unset".
func (v *variable) substitute(value string, b *budget) string {
	const maxUses = 16
	for range maxUses {
		b.spend(len(value))
		at := strings.LastIndex(value, "var(")
		if at < 0 {
			return strings.TrimSpace(value)
		}
		use := innermostUse.FindStringSubmatch(value[at:])
		if use == nil {
			break
		}
		replacement := v.lookup(use[1], use[2], b)
		if replacement == "" {
			break
		}
		value = value[:at] + replacement + value[at+len(use[0]):]
	}
	return "unset"
}

func (v *variable) lookup(name, fallback string, b *budget) string {
	for ; v != nil; v = v.outer {
		b.spend(1)
		if v.name == name {
			return v.value
		}
	}
	return fallback
}
