package mailtext

import (
	"fmt"
	"slices"
	"strings"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/printable"
)

// header returns the lines above the text of m. It leaves out the subject and
// the recipients where prev, the message shown before m, has told them.
func header(number int, m, prev *gmailmcp.Message) string {
	names := displayNames(m)
	var b strings.Builder
	fmt.Fprintf(&b, "Message %d, %s, from %s\n", number, date(m), mailboxes(names, m.Sender))
	if !slices.Equal(people(m), people(prev)) {
		field := func(label string, addresses []string) {
			if len(addresses) > 0 {
				fmt.Fprintf(&b, "%s: %s\n", label, mailboxes(names, addresses...))
			}
		}
		field("To", m.ToRecipients)
		field("Cc", m.CcRecipients)
		field("Bcc", m.BccRecipients)
	}
	if m.Subject != prev.Subject {
		fmt.Fprintf(&b, "Subject: %s\n", inQuotes(m.Subject))
	}
	for _, a := range m.Attachments {
		fmt.Fprintf(&b, "Attachment: %s\n", strings.TrimSpace(inQuotes(a.Filename)+" "+oneWord(a.MIMEType)))
	}
	if n := len(m.AttachmentIDs) - len(m.Attachments); n > 0 {
		fmt.Fprintf(&b, "[attachments of unknown name: %d]\n", n)
	}
	return b.String()
}

// displayNames maps the addresses of m, in lower case, to their names.
func displayNames(m *gmailmcp.Message) map[string]string {
	names := map[string]string{}
	for _, n := range m.AddressDisplayNames {
		names[strings.ToLower(n.EmailAddress)] = n.DisplayName
	}
	return names
}

// senderNames returns what a header block may call the sender of m, in lower case.
func senderNames(m *gmailmcp.Message) []string {
	address := strings.ToLower(m.Sender)
	return []string{address, strings.ToLower(displayNames(m)[address])}
}

func date(m *gmailmcp.Message) string {
	t := m.Date
	if t.IsZero() {
		t = m.InternalDate
	}
	if t.IsZero() {
		return "date unknown"
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}

// people returns the set of all who have m. A reply to all does not change it.
func people(m *gmailmcp.Message) []string {
	all := slices.Concat([]string{m.Sender}, m.ToRecipients, m.CcRecipients, m.BccRecipients)
	slices.Sort(all)
	return slices.Compact(all)
}

// mailboxes lists addresses with their names. It takes each name out of names
// as it goes, or a long name on a repeated address would be quadratic.
func mailboxes(names map[string]string, addresses ...string) string {
	list := make([]string, len(addresses))
	for i, address := range addresses {
		key := strings.ToLower(address)
		switch name := names[key]; {
		case address == "":
			list[i] = "unknown"
		case name == "":
			list[i] = oneWord(address)
		default:
			list[i] = inQuotes(name) + " <" + oneWord(address) + ">"
		}
		delete(names, key)
	}
	return strings.Join(list, ", ")
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// inQuotes is like strconv.Quote, but leaves the joiners and wide spaces that
// ordinary names have in many scripts.
func inQuotes(s string) string {
	return `"` + printable.Line(quoteEscaper.Replace(s)) + `"`
}

// oneWord puts s in quotes unless it plainly is a single address or media type.
func oneWord(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"<>[],`, r) }) {
		return inQuotes(s)
	}
	return s
}
