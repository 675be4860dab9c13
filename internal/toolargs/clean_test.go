package toolargs_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"gmailmcp.example/gmailmcp/internal/toolargs"
)

type color string

type file struct {
	Content []byte `json:"content"`
}

type arguments struct {
	Text  string   `json:"text"`
	Size  int      `json:"size"`
	Flag  bool     `json:"flag"`
	Color color    `json:"color,omitzero"`
	Words []string `json:"words"`
	IDs   []string `json:"labelIds"`
	To    []string `json:"to"`
	ID    string   `json:"draftId,omitzero"`
	Files []file   `json:"files"`
}

var schema = toolargs.For(reflect.TypeFor[arguments](), map[reflect.Type]toolargs.Schema{
	reflect.TypeFor[color](): toolargs.Enum("COLOR_", "COLOR_DARK_RED", "COLOR_RED"),
})

func decode(given string) (string, error) {
	cleaned, err := schema.Decode([]byte(given), toolargs.RejectUnknown, new(arguments))
	return string(cleaned), err
}

func TestLooseArgumentsTakeTheSchemasForm(t *testing.T) {
	for given, want := range map[string]string{
		``:                                      `{}`,
		` null `:                                `{}`,
		`"{\"size\":1}"`:                        `{"size":1}`,
		`{"text":null,"size":"","other":null}`:  `{}`,
		`{"words":"null","color":"","text":[]}`: `{}`,
		`{"text":"null"}`:                       `{"text":"null"}`,
		`{"text":"[\"a\"]"}`:                    `{"text":"[\"a\"]"}`,
		`{"text":12345678901234567890}`:         `{"text":"12345678901234567890"}`,
		`{"text":["a"]}`:                        `{"text":"a"}`,
		`{"size":" 5 "}`:                        `{"size":5}`,
		`{"size":5.0}`:                          `{"size":5}`,
		`{"size":"-1e2"}`:                       `{"size":-100}`,
		`{"flag":"False"}`:                      `{"flag":false}`,
		`{"flag":1}`:                            `{"flag":true}`,
		`{"color":"red"}`:                       `{"color":"COLOR_RED"}`,
		`{"color":"darkRed"}`:                   `{"color":"COLOR_DARK_RED"}`,
		`{"color":"color_unspecified"}`:         `{"color":"COLOR_UNSPECIFIED"}`,
		`{"color":"COLOR_ADDED_LATER"}`:         `{"color":"COLOR_ADDED_LATER"}`,
		`{"words":"[Gmail]/Old"}`:               `{"words":["[Gmail]/Old"]}`,
		`{"words":" [\"a\", 2] "}`:              `{"words":["a","2"]}`,
		`{"words":["a, b"]}`:                    `{"words":["a, b"]}`,
		`{"labelIds":["starred","Label_1"]}`:    `{"labelIds":["STARRED","Label_1"]}`,
		`{"to":["a@example.com",null]}`:         `{"to":["a@example.com"]}`,
		`{"draftId":"null"}`:                    `{}`,
		`{"labelIds":"A, B"}`:                   `{"labelIds":["A","B"]}`,
		`{"to":"Lee, Ann <a@example.com>"}`:     `{"to":["Lee, Ann <a@example.com>"]}`,
		`{"files":{"content":"AP_7\nAA"}}`:      `{"files":[{"content":"AP/7AA=="}]}`,
		`{"files":"{\"content\":\"AA==\"}"}`:    `{"files":[{"content":"AA=="}]}`,
	} {
		got, err := decode(given)
		require.NoError(t, err, given)
		assert.Equal(t, want, got, given)
	}
}

func TestWhatIsAmbiguousIsRefusedInTheSchemasWords(t *testing.T) {
	for given, want := range map[string]string{
		`[1,2]`:                               `the arguments must be a JSON object, not [1,2]`,
		`{"size":1`:                           `the arguments are not valid JSON: unexpected EOF`,
		`{"size":1,"size":2}`:                 `the arguments are not valid JSON: duplicate`,
		`{"Size":1}`:                          `"Size" is not an argument: use text, size, flag,`,
		`{"size":5.5}`:                        `size must be a 32-bit integer, not 5.5`,
		`{"size":"0x10"}`:                     `size must be a 32-bit integer, not "0x10"`,
		`{"size":3e9}`:                        `size must be a 32-bit integer`,
		`{"flag":2}`:                          `flag must be true or false, not 2`,
		`{"text":true}`:                       `text must be a string, not true`,
		`{"text":["a","b"]}`:                  `text must be a string, not ["a","b"]`,
		`{"color":"dark"}`:                    `color must be one of COLOR_DARK_RED, COLOR_RED, not "dark"`,
		`{"color":1}`:                         `color must be one of`,
		`{"words":"a, b"}`:                    `words must be a JSON array of strings, not "a, b"`,
		`{"labelIds":"['A']"}`:                `labelIds must be a JSON array of strings`,
		`{"files":[null,{"content":"AA=="}]}`: `files[0] must be a JSON object, not null`,
		`{"to":[null]}`:                       `to[0] must be a string, not null`,
		`{"files":[{"content":"Hi there"}]}`:  `files[0].content must be a string in base64`,
		`{"files":[{"content":"Hello"}]}`:     `files[0].content must be a string in base64`,
		`{"files":[{"id":"x"}]}`:              `"files[0].id" is not an argument: use content`,
	} {
		_, err := decode(given)
		assert.ErrorContains(t, err, want, given)
	}
}

func TestAnErrorQuotesLittle(t *testing.T) {
	_, err := decode(`{"size":"` + strings.Repeat("é", 1<<20) + `"}`)
	require.Error(t, err)
	assert.Less(t, len(err.Error()), 200)
}

func TestUnknownArgumentsCanBeKept(t *testing.T) {
	got, err := schema.Decode([]byte(`{"later":[1, null],"size":"1"}`), toolargs.KeepUnknown, new(arguments))
	require.NoError(t, err)
	assert.JSONEq(t, `{"later":[1,null],"size":1}`, string(got))
}

func TestValidArgumentsKeepTheirBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "null", "[]", `["a"]`, "a, b", " 5 "}))
		given, err := json.Marshal(arguments{
			Text:  text.Draw(t, "text"),
			Size:  int(rapid.Int32().Draw(t, "size")),
			Words: rapid.SliceOf(text).Draw(t, "words"),
			IDs:   rapid.SliceOf(text).Draw(t, "ids"),
			Files: []file{{Content: rapid.SliceOf(rapid.Byte()).Draw(t, "content")}},
		})
		require.NoError(t, err)
		got, err := decode(string(given))
		require.NoError(t, err)
		assert.Equal(t, string(given), got)
	})
}
