package gmailmcptest

import (
	"encoding/base64"
	"fmt"
	"mime"
	"slices"
	"strings"
)

// source returns the message as MIME.
func (m *message) source() string {
	if m.Raw != "" {
		return m.Raw
	}
	body := leaf("text/plain; charset=UTF-8", "", []byte(m.PlaintextBody))
	if m.HTMLBody != "" {
		body = multipart("alternative", body, leaf("text/html; charset=UTF-8", "", []byte(m.HTMLBody)))
	}
	parts := []string{body}
	for i, f := range m.files {
		disposition, header := "attachment", ""
		if f.Inline {
			disposition, header = "inline", fmt.Sprintf("Content-ID: <att%d>\r\n", i)
		}
		if f.Filename != "" {
			disposition = mime.FormatMediaType(disposition, map[string]string{"filename": f.Filename})
		}
		parts = append(parts, leaf(f.mimeType(), header+"Content-Disposition: "+disposition+"\r\n", f.Content))
	}
	if len(parts) > 1 {
		body = multipart("mixed", parts...)
	}
	return fmt.Sprintf("MIME-Version: 1.0\r\nFrom: %s\r\nTo: %s\r\nSubject: %s\r\n%s",
		m.Sender, strings.Join(m.ToRecipients, ", "), mime.QEncoding.Encode("UTF-8", m.Subject), body)
}

func leaf(contentType, headers string, content []byte) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Content-Type: %s\r\n%sContent-Transfer-Encoding: base64\r\n\r\n", contentType, headers)
	for line := range slices.Chunk(content, 57) {
		b.WriteString(base64.StdEncoding.EncodeToString(line) + "\r\n")
	}
	return b.String()
}

// multipart can use a fixed boundary, since base64 has no hyphen.
func multipart(subtype string, parts ...string) string {
	delimiter := "\r\n--" + subtype
	return fmt.Sprintf("Content-Type: multipart/%[1]s; boundary=%[1]s\r\n%[2]s\r\n%[3]s%[2]s--\r\n", subtype, delimiter, strings.Join(parts, delimiter+"\r\n"))
}
