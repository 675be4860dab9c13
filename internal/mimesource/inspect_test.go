package mimesource

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	plainPart = "Content-Type: text/plain; charset=utf-8\r\n\r\nContent-Disposition: attachment"
	htmlPart  = "Content-Type: text/html\r\n\r\n<p>Hello</p>"
	imagePart = "Content-Type: image/png\r\nContent-ID: <a>\r\n\r\nx"
)

var bothForms = multipartOf("alternative", plainPart, htmlPart)

func multipartOf(subtype string, parts ...string) string {
	boundary := fmt.Sprintf("b%dx", len(strings.Join(parts, ""))) // differs from any boundary inside
	source := fmt.Sprintf("Content-Type: multipart/%s; boundary=%s\r\n", subtype, boundary)
	for _, p := range parts {
		source += "\r\n--" + boundary + "\r\n" + p
	}
	return source + "\r\n--" + boundary + "--\r\n"
}

func TestInspectDecodesTheBodies(t *testing.T) {
	both := Contents{Text: "Content-Disposition: attachment", HTML: "<p>Hello</p>"}
	for source, want := range map[string]Contents{
		"Subject: Hi\n\nHello":          {Text: "Hello"},
		"Subject: Hi\n":                 {},
		bothForms:                       both,
		multipartOf("mixed", bothForms): both,

		"Content-Type: text/plain; charset=windows-1252\nContent-Transfer-Encoding: Quoted-Printable\n\ncaf=E9 =\n=80": {Text: "café €"},
		"Content-Type: text/html; charset=shift_jis\nContent-Transfer-Encoding: base64\n\ngqA=\n":                      {HTML: "あ"},
		"Content-Type: text/plain; charset=unknown\nContent-Transfer-Encoding: base64\n\nSGk=":                         {Text: "Hi"},
	} {
		got, err := Inspect(source)
		assert.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestInspectListsEachPartThatIsNotTheBody(t *testing.T) {
	for name, tc := range map[string]struct{ source, want string }{
		"two files": {
			multipartOf("mixed", bothForms, "Content-Type: application/pdf; name=a.pdf\r\n\r\nx", "Content-Disposition: attachment; filename=b.txt\r\n\r\nx"),
			`the file "a.pdf", the file "b.txt"`,
		},
		"inline image":       {multipartOf("alternative", plainPart, multipartOf("related", htmlPart, imagePart)), "a file of type image/png"},
		"nameless text file": {multipartOf("mixed", plainPart, htmlPart), "a file of type text/html"},
		"nested text file":   {multipartOf("mixed", plainPart, multipartOf("alternative", htmlPart)), "a file of type text/html"},
		"two plain texts":    {multipartOf("alternative", plainPart, plainPart), "a file of type text/plain"},
		"only a text file":   {"Content-Type: text/plain\r\nContent-Disposition: attachment\r\n\r\nx", "a file of type text/plain"},
		"name in Shift JIS":  {"Content-Type: text/plain; name*=shift_jis''%82%a0\r\n\r\nx", "a file of type text/plain"},
		"attached mail":      {multipartOf("mixed", "Content-Type: message/rfc822\r\n\r\n"+plainPart), "a file of type message/rfc822"},
		"invitation":         {multipartOf("alternative", plainPart, "Content-Type: text/calendar\r\n\r\nx"), "a file of type text/calendar"},
	} {
		got, err := Inspect(tc.source)
		assert.NoError(t, err, name)
		assert.Equal(t, tc.want, strings.Join(got.Files, ", "), name)
	}
}

func TestInspectFailsUnlessItIsCertain(t *testing.T) {
	deep := plainPart
	for range 100 {
		deep = multipartOf("mixed", deep)
	}
	for name, source := range map[string]string{
		"two content types":  "Content-Type: text/plain\r\nContent-Type: image/png\r\n\r\nx",
		"broken disposition": "Subject: Hi\r\nContent-Disposition: inline; =\r\n\r\nx",
		"unknown encoding":   "Subject: Hi\r\nContent-Transfer-Encoding: x-uuencode\r\n\r\nx",
		"broken base64":      "Subject: Hi\r\nContent-Transfer-Encoding: base64\r\n\r\n!",
		"no parts":           "Content-Type: multipart/mixed; boundary=b\r\n\r\n--b--\r\n",
		"no boundary":        "Content-Type: multipart/mixed\r\n\r\nx",
		"prose":              "Error: the source is not available",
		"rubbish":            "@@@",
		"deep nesting":       deep,
	} {
		_, err := Inspect(source)
		assert.ErrorContains(t, err, "cannot be read as a mail", name)
	}
}

func TestASourceCutAnywhereInItsPartsIsNotTakenForWhole(t *testing.T) {
	source := strings.TrimSpace(multipartOf("mixed", bothForms, imagePart))
	for end := strings.Index(source, "\r\n"); end < len(source); end++ {
		_, err := Inspect(source[:end])
		assert.Error(t, err, source[:end])
	}
}

// FuzzInspect checks that a file is never missed, whatever text comes before it.
func FuzzInspect(f *testing.F) {
	f.Add("Hello\r\n--b\r\n\r\n", "a.pdf")
	f.Fuzz(func(t *testing.T, body, name string) {
		if strings.Contains(body, "--b--") {
			t.Skip("that ends the mail, for any reader")
		}
		source := "Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\n" + body +
			"\r\n--b\r\nContent-Type: image/png; name=" + name + "\r\n\r\nx\r\n--b--"
		if got, err := Inspect(source); err == nil {
			assert.NotEmpty(t, got.Files)
		}
	})
}
