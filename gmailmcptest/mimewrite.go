package gmailmcptest

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"strings"
	"time"
)

// mimeSource returns the source that the message was given as, or else one made
// from its fields. It has no files: the endpoint serves no source that has any.
func (m *message) mimeSource() []byte {
	if m.source != "" {
		return []byte(m.source)
	}
	var out bytes.Buffer
	header := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%s: %s\r\n", name, value)
		}
	}
	header("MIME-Version", "1.0")
	if !m.Date.IsZero() {
		header("Date", m.Date.Format(time.RFC1123Z))
	}
	header("Message-ID", formatMessageIDs(m.headers.messageID))
	if references := m.headers.references; len(references) > 0 {
		header("In-Reply-To", formatMessageIDs(references[len(references)-1]))
		header("References", formatMessageIDs(references...))
	}
	header("From", m.formatAddresses(m.Sender))
	header("To", m.formatAddresses(m.ToRecipients...))
	header("Cc", m.formatAddresses(m.CcRecipients...))
	header("Bcc", m.formatAddresses(m.BccRecipients...))
	header("Subject", encodeHeader(m.Subject))

	// Writes to a bytes.Buffer do not fail.
	if m.HTMLBody == "" {
		header("Content-Type", "text/plain; charset=UTF-8")
		header("Content-Transfer-Encoding", "quoted-printable")
		out.WriteString("\r\n")
		writeQuotedPrintable(&out, m.PlaintextBody)
		return out.Bytes()
	}
	parts := multipart.NewWriter(&out)
	_ = parts.SetBoundary("=_alternative") // Quoted-printable text never holds "=_".
	header("Content-Type", `multipart/alternative; boundary="`+parts.Boundary()+`"`)
	out.WriteString("\r\n")
	writePart(parts, "text/plain", m.text())
	writePart(parts, "text/html", m.HTMLBody)
	_ = parts.Close()
	return out.Bytes()
}

func writePart(parts *multipart.Writer, mediaType, text string) {
	part, _ := parts.CreatePart(textproto.MIMEHeader{
		"Content-Type":              {mediaType + "; charset=UTF-8"},
		"Content-Transfer-Encoding": {"quoted-printable"},
	})
	writeQuotedPrintable(part, text)
}

func writeQuotedPrintable(w io.Writer, text string) {
	encoder := quotedprintable.NewWriter(w)
	_, _ = io.WriteString(encoder, text)
	_ = encoder.Close()
}

// encodeHeader also encodes line breaks, so that a value cannot add a header.
func encodeHeader(value string) string { return mime.QEncoding.Encode("UTF-8", value) }

func formatMessageIDs(ids ...string) string {
	return encodeHeader("<" + strings.Join(ids, "> <") + ">")
}

func (m *message) formatAddresses(addresses ...string) string {
	var formatted []string
	for _, address := range addresses {
		if !bareAddress.MatchString(address) {
			formatted = append(formatted, encodeHeader(address))
			continue
		}
		named := mail.Address{Name: m.displayName(address), Address: address}
		formatted = append(formatted, named.String())
	}
	return strings.Join(formatted, ", ")
}
