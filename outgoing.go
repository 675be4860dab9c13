package gmailmcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"mime"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxAttachmentBytes is the most that the files of one mail may hold together.
// The endpoint's limit is 25 MB, and it may count the larger, encoded size.
const MaxAttachmentBytes = 25_000_000

// An Attachment is a file to send.
type Attachment struct {
	Filename string `json:"filename,omitzero"`
	// Content is the file itself, not base64. It cannot be empty.
	Content []byte `json:"content"`
	// MIMEType is taken from the Filename when it is left out.
	MIMEType string `json:"mimeType,omitzero"`
	// Inline shows an image in the HTML body, at <img src="cid:attN">. N is
	// the index of this attachment among all of them, from zero.
	Inline bool `json:"inline,omitzero"`
}

// A composer is a request that writes a mail.
type composer interface {
	request
	mail() outgoing
}

// compose calls a tool that writes a mail, with the default MIME types.
func compose[T any](ctx context.Context, c *Client, name string, req composer) (*T, error) {
	files := slices.Clone(*req.mail().files)
	for i, f := range files {
		// Package mime adds a charset, of which the name says nothing.
		guess, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(f.Filename)), ";")
		files[i].MIMEType = cmp.Or(f.MIMEType, guess)
	}
	*req.mail().files = files
	return call[T](ctx, c, name, req)
}

// outgoing is the fields that all such requests have.
type outgoing struct {
	to, cc, bcc         *[]string
	subject, text, html string
	files               *[]Attachment
}

// check also replaces the recipients with their bare addresses.
func (o outgoing) check() *Error {
	return cmp.Or(
		cleanRecipients("to", o.to), cleanRecipients("cc", o.cc), cleanRecipients("bcc", o.bcc),
		requireOneLine("subject", o.subject), checkAttachments(*o.files), checkImages(o.html, *o.files),
	)
}

func (o outgoing) requireRecipient() *Error {
	if len(*o.to)+len(*o.cc)+len(*o.bcc) == 0 {
		return invalid("to", "is empty, and so are cc and bcc: a mail needs a recipient")
	}
	return nil
}

// refuseBlanks is for tools that pick recipients themselves when a list is
// empty. An unset variable must not send the mail to those.
func (o outgoing) refuseBlanks() *Error {
	return cmp.Or(refuseBlankList("to", *o.to), refuseBlankList("cc", *o.cc), refuseBlankList("bcc", *o.bcc))
}

func refuseBlankList(field string, list []string) *Error {
	if len(list) > 0 && isBlank(strings.Join(list, "")) {
		return invalid(field, "has only blank entries; leave it out to keep the default")
	}
	return nil
}

// encodedSize is a generous guess at how large the request is as JSON.
func (o outgoing) encodedSize() int {
	size := 2 * (len(o.text) + len(o.html)) // with room for escapes
	for _, f := range *o.files {
		size += base64.StdEncoding.EncodedLen(len(f.Content)) + len(f.Filename) + len(f.MIMEType) + 64
	}
	return size
}

func checkAttachments(files []Attachment) *Error {
	total := 0
	for i, f := range files {
		field := fmt.Sprintf("attachments[%d].", i)
		if e := cmp.Or(requireOneLine(field+"filename", f.Filename), requireOneLine(field+"mimeType", f.MIMEType)); e != nil {
			return e
		}
		if len(f.Content) == 0 { // In an update, a name alone would replace the file with nothing.
			return invalid(field+"content", "is empty")
		}
		total += len(f.Content)
	}
	if total > MaxAttachmentBytes {
		e := invalid("attachments", "hold %d bytes, and the limit is 25 MB", total)
		e.Hint = "link to a Drive file in the body instead"
		return e
	}
	return nil
}

var inlineImage = regexp.MustCompile(`(?i)<img\s[^<>]*\bsrc\s*=\s*["']?cid:([^"'\s<>]*)`)

// checkImages refuses a reference that the endpoint would strip, image and all.
func checkImages(html string, files []Attachment) *Error {
	for _, image := range inlineImage.FindAllStringSubmatch(html, -1) {
		index, isIndex := strings.CutPrefix(image[1], "att")
		if n, err := strconv.ParseUint(index, 10, 31); !isIndex || err != nil || int(n) >= len(files) || !files[n].Inline {
			return invalid("htmlBody", "refers to cid:%s; write cid:attN, where attachment N, from zero, is inline", image[1])
		}
	}
	return nil
}

// requireOneLine keeps a value from starting a header of its own.
func requireOneLine(field, value string) *Error {
	if strings.ContainsAny(value, "\r\n\v\f\x00\u0085\u2028\u2029") {
		return invalid(field, "holds a line break or a NUL")
	}
	return nil
}
