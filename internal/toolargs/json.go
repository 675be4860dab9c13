package toolargs

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The functions here take JSON that is known to be valid, so they cannot fail.

// A member is one name of an object, with its value.
type member struct {
	name  string
	value jsontext.Value
}

func splitMembers(object jsontext.Value) []member {
	var members []member
	dec := jsontext.NewDecoder(bytes.NewBuffer(object))
	_, _ = dec.ReadToken()
	for dec.PeekKind() == '"' {
		token, _ := dec.ReadToken()
		name := token.String()
		value, _ := dec.ReadValue()
		end := int(dec.InputOffset())
		members = append(members, member{name: name, value: object[end-len(value) : end]})
	}
	return members
}

func joinMembers(members []member) jsontext.Value {
	object := jsontext.Value("{")
	for i, m := range members {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(object, quote(m.name)...)
		object = append(object, ':')
		object = append(object, m.value...)
	}
	return append(object, '}')
}

func splitItems(array jsontext.Value) []jsontext.Value {
	var items []jsontext.Value
	_ = json.Unmarshal(array, &items)
	return items
}

func joinItems(items []jsontext.Value) jsontext.Value {
	array := jsontext.Value("[")
	for i, item := range items {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, item...)
	}
	return append(array, ']')
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}

// textOf returns what a string says, without spaces around it, and any other value as written.
func textOf(v jsontext.Value) string {
	if v.Kind() != '"' {
		return string(v)
	}
	text, _ := jsontext.AppendUnquote(nil, v)
	return strings.TrimSpace(string(text))
}

// unquoteJSON returns the JSON of that kind that is inside the string v, or else v.
func unquoteJSON(v jsontext.Value, kind jsontext.Kind) jsontext.Value {
	if v.Kind() != '"' {
		return v
	}
	if inner := jsontext.Value(textOf(v)); inner.Kind() == kind && inner.IsValid() {
		return inner
	}
	return v
}

// WithStringsOf returns the object given, in which each string is replaced by
// the one of the same name in the object checked, if there is one.
func WithStringsOf(given, checked []byte) []byte {
	replacements := map[string]jsontext.Value{}
	for _, m := range splitMembers(checked) {
		replacements[m.name] = m.value
	}
	members := splitMembers(given)
	for i, m := range members {
		if replacement := replacements[m.name]; replacement.Kind() == '"' {
			members[i].value = replacement
		}
	}
	return joinMembers(members)
}
