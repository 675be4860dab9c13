package gmailmcp

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/mail"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// maxRecipientBytes bounds one entry. It holds Gmail's 500 recipients, with names.
const maxRecipientBytes = 64 << 10

// cleanRecipients replaces a list as people write it with its bare addresses.
func cleanRecipients(field string, list *[]string) *Error {
	var bare []string
	for _, entry := range *list {
		if len(entry) > maxRecipientBytes {
			return invalid(field, "has an entry of over %d bytes", maxRecipientBytes)
		}
		if e := requireOneLine(field, entry); e != nil {
			return e
		}
		addresses, err := bareAddresses(entry)
		if err != nil {
			e := invalid(field, "has %q, which is not a list of addresses: %v", entry, err)
			e.Hint = `write whole addresses, such as ann@example.com, and put a name that holds a comma in quotes; "me" is not one`
			return e
		}
		bare = append(bare, addresses...)
	}
	*list = bare
	return nil
}

// The names are thrown away, so their character set does not matter.
var addressParser = mail.AddressParser{WordDecoder: &mime.WordDecoder{
	CharsetReader: func(_ string, r io.Reader) (io.Reader, error) { return r, nil },
}}

// echoedAddress matches "ann@example.com <ann@example.com>", which mail
// programs write and RFC 5322 forbids.
var echoedAddress = regexp.MustCompile(`([^\s,;"<>]+@[^\s,;"<>]+) *(<([^\s<>]+)>)`)

// plainAddress is stricter than package mail, which takes any stray punctuation
// as part of an address. It also rules out what needs quoting: without its
// quotes, "x@a.example,y"@example.com is two other addresses.
var plainAddress = func() *regexp.Regexp {
	const atom, label = `[\pL\pN\pM!#$%&'*+/=?^_{|}~\x60-]+`, `[\pL\pN\pM_·・-]+`
	return regexp.MustCompile(`^` + atom + `(\.` + atom + `)*@` + label + `(\.` + label + `)*$`)
}()

// copyHeader would parse as the name of a group, and put a blind copy in plain sight.
var copyHeader = regexp.MustCompile(`(?i)(^|[,;])\s*b?cc\s*:`)

var quotedName = regexp.MustCompile(`"(\\.|[^"\\])*"`)

func isBlank(entry string) bool { return strings.TrimSpace(strings.Map(plainPunctuation, entry)) == "" }

func bareAddresses(entry string) ([]string, error) {
	if isBlank(entry) {
		return nil, nil
	}
	entry = strings.Map(plainPunctuation, entry)
	bare, err := parseAddresses(entry)
	if err != nil { // Full-width marks may be part of a name, so they count as ASCII only if they must.
		return parseAddresses(width.Fold.String(entry))
	}
	return bare, nil
}

func parseAddresses(entry string) ([]string, error) {
	if copyHeader.MatchString(quotedName.ReplaceAllString(entry, "")) {
		return nil, errors.New("Cc: and Bcc: have fields of their own") //nolint:staticcheck // They are names.
	}
	entry = echoedAddress.ReplaceAllStringFunc(entry, func(s string) string {
		if m := echoedAddress.FindStringSubmatch(s); strings.EqualFold(strings.Trim(m[1], "'"), m[3]) {
			return m[2]
		}
		return s
	})
	parsed, err := addressParser.ParseList(entry)
	if err != nil { // Outlook separates with semicolons, which in the standard end a group.
		if parsed, _ = addressParser.ParseList(strings.ReplaceAll(entry, ";", ",")); parsed == nil {
			return nil, err
		}
	}
	if len(parsed) == 0 {
		return nil, errors.New("it names nobody")
	}
	bare := make([]string, len(parsed))
	for i, a := range parsed {
		if bare[i] = a.Address; strings.HasPrefix(a.Address, "'") && strings.HasSuffix(a.Address, "'") { // as Outlook writes it
			bare[i] = strings.Trim(a.Address, "'")
		}
		if !plainAddress.MatchString(bare[i]) {
			return nil, fmt.Errorf("%q holds punctuation that no bare address has", a.Address)
		}
	}
	return bare, nil
}

// plainPunctuation undoes what pasting and input methods bring along.
func plainPunctuation(r rune) rune {
	switch {
	case unicode.IsSpace(r), unicode.In(r, unicode.Cf, unicode.Cc):
		return ' '
	case r == '，', r == '、':
		return ','
	case r == '；':
		return ';'
	case r == '‘', r == '’':
		return '\''
	case r == '“', r == '”':
		return '"'
	}
	return r
}
