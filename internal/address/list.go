package address

import (
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"strings"

	"golang.org/x/text/width"
)

// copyHeaders are the words for Cc and Bcc in widely used mail programs.
const copyHeaders = `b?cc|cc[ino]|u?dw|(?:blind |carbon |hidden )+copy|blind|(?:blind|skrytá )?kopie|` +
	`copie(?: cachée)?|c[oó]pia(?: oculta)?|(?:скрытая )?копия|抄送|密送|(?:密件)?副本|(?:숨은 ?)?참조`

var (
	// copyLabel matches "Bcc:", "[Bcc]" and the like. Read as part of a name, it
	// would put a blind copy in plain sight.
	copyLabel = regexp.MustCompile(`(?i)(?:^|[^\pL\pN])(?:` + copyHeaders + `) *:|[(\[]bcc[)\]]`)

	// bracketed matches the angle brackets that end "Ann <ann@example.com>".
	bracketed = regexp.MustCompile(`<([^<>]*@[^<>]*)> *$`)

	// addressInName needs a dot in the domain, which "Ann@Work" lacks.
	addressInName = regexp.MustCompile(`[^\s"<>()\[\],;:@]+@` + domainLabel + `(?:\.` + domainLabel + `)+`)

	// attemptedAddress matches text that was more likely meant as a recipient than as a surname.
	attemptedAddress = regexp.MustCompile(`(?i)[@<>]|\pL\.\pL\pL|^ *(?:me|myself|b?cc) *$`)

	// plainMailto matches a copied link that has no escapes and no further fields.
	plainMailto = regexp.MustCompile(`(?i)^mailto:([^%?]+)$`)

	// groupName matches the start of the standard's "team: ann@example.com, bo@example.com;".
	groupName = regexp.MustCompile(`^[^@:<>]+:`)
)

func parseList(entry string) ([]string, error) {
	items := split(entry)
	for _, it := range items {
		if copyLabel.MatchString(width.Fold.String(it.unquoted)) {
			return nil, errors.New("it marks a recipient as Cc or Bcc, which have fields of their own; if that is part of a name, put the name in double quotes")
		}
	}

	var addresses []string
	commaEndsRecipients := false // set after a recipient whose only comma was the one that ended it
	for i, it := range items {
		if isEmptyGroup(it) {
			continue
		}
		if !strings.Contains(it.structure, "@") {
			startsNextName := i+1 < len(items) && isOneName(it, items[i+1])
			// In "Ann <ann@example.com>, Bo, Cy <cy@example.com>", Bo may be a recipient.
			if !startsNextName || commaEndsRecipients {
				return nil, noAddressError(it)
			}
			continue
		}
		address, err := parseRecipient(it)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)

		nameHadComma := i > 0 && !strings.Contains(items[i-1].structure, "@")
		commaEndsRecipients = it.separator == ',' && !nameHadComma
	}
	if len(addresses) == 0 {
		return nil, errors.New("it names nobody; write a whole address, such as ann@example.com")
	}
	return addresses, nil
}

// isEmptyGroup reports whether it is like "undisclosed-recipients:;".
func isEmptyGroup(it item) bool {
	text := strings.TrimSpace(it.text)
	return it.separator == ';' && groupName.FindString(text) == text
}

// isOneName reports whether two items are the halves of one recipient, as in
// "Lee, Ann <ann@example.com>" and "Ann Lee, PhD <ann@example.com>".
func isOneName(first, second item) bool {
	if first.separator != ',' || attemptedAddress.MatchString(width.Fold.String(first.text)) {
		return false
	}
	brackets := bracketed.FindStringIndex(second.structure)
	if brackets == nil {
		return false
	}
	rest := second.structure[:brackets[0]]
	// A quoted name or an address is complete in itself.
	if strings.HasPrefix(strings.TrimSpace(second.text), `"`) || addressInName.MatchString(rest) {
		return false
	}
	wordsBefore, wordsAfter := len(strings.Fields(first.structure)), len(strings.Fields(rest))
	areTwoFullNames := wordsBefore > 1 && wordsAfter > 1
	return wordsAfter > 0 && !areTwoFullNames
}

func noAddressError(it item) error {
	text := strings.TrimSpace(it.text)
	if it.separator == 0 {
		return fmt.Errorf("%q is not an address; write a whole one, such as ann@example.com or Ann <ann@example.com>", text)
	}
	return fmt.Errorf("%q has no address; add one, or if the %q after it is part of a name, put that name in double quotes", text, it.separator)
}

// parseRecipient returns the address of an item that has an @ in it.
func parseRecipient(it item) (string, error) {
	start, end := 0, len(it.text)
	if brackets := bracketed.FindStringSubmatchIndex(it.structure); brackets != nil {
		start, end = brackets[2], brackets[3]
	} else if it.mayStartGroup {
		start = len(groupName.FindString(it.structure))
	}
	written := withoutComments(it, start, end)
	address, ok := parseAddress(written)
	if !ok {
		return "", badAddressError(written)
	}
	// Mail programs repeat the address as the name. Any other may be a second recipient.
	for _, other := range addressInName.FindAllString(width.Fold.String(it.unquoted), -1) {
		if !isSameAddress(other, address) && !isSameAddress(other, written) {
			return "", fmt.Errorf("it is unclear whether %q is a recipient or part of the name of %q; put a comma between recipients, or the name in double quotes", other, address)
		}
	}
	return address, nil
}

// withoutComments returns it.text[start:end] less the spaces and comments at both ends.
func withoutComments(it item, start, end int) string {
	structure := it.structure[start:end]
	start += len(structure) - len(strings.TrimLeft(structure, " "))
	return it.text[start : start+len(strings.Trim(structure, " "))]
}

func parseAddress(written string) (address string, ok bool) {
	if strings.HasPrefix(written, "'") && strings.HasSuffix(written, "'") { // as Outlook writes it
		written = strings.Trim(written, "'")
	}
	if link := plainMailto.FindStringSubmatch(written); link != nil {
		written = link[1]
	}
	if Valid(written) {
		return written, true
	}
	// Package mail removes needless quotes, as in "ann"@example.com.
	parsed, err := mail.ParseAddress("<" + written + ">")
	if err != nil || !Valid(parsed.Address) {
		return "", false
	}
	return parsed.Address, true
}

func isSameAddress(a, b string) bool {
	return strings.EqualFold(strings.Trim(a, "'"), strings.Trim(width.Fold.String(b), "'"))
}

func badAddressError(written string) error {
	switch {
	case len(addressInName.FindAllString(written, 2)) > 1:
		return fmt.Errorf("%q holds several addresses; put a comma between them", written)
	case strings.Count(written, "<") != strings.Count(written, ">"):
		return fmt.Errorf("%q has an angle bracket without its partner; write Ann <ann@example.com>", written)
	case strings.Contains(written, ">"):
		return fmt.Errorf("%q has text after the address; put the name first, and a comma before the next recipient", written)
	case strings.Contains(written, " "):
		return fmt.Errorf("%q has a space or an invisible character in it; after a name, put the address in angle brackets, as in Ann <ann@example.com>", written)
	}
	return fmt.Errorf("%q has a part missing, or punctuation that does not belong in an address; write it like ann@example.com", written)
}
