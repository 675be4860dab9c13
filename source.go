package gmailmcp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
)

// maxMIMEDepth is far more than a draft of text alone ever needs.
const maxMIMEDepth = 10

var errUnreadableSource = errors.New("its source cannot be read as a mail")

// proveTextOnly returns nil only if a MIME source, as text or as base64, holds
// nothing but one body in its plain and HTML forms.
func proveTextOnly(raw string) error {
	var source io.Reader = strings.NewReader(raw)
	if !strings.Contains(raw, ":") { // Every header has a colon, and no base64 does.
		standard := strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(raw)
		source = base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(standard))
	}
	msg, err := mail.ReadMessage(source)
	if err != nil {
		return errUnreadableSource
	}
	// Prose with a colon in it parses as a header too.
	if !slices.ContainsFunc([]string{"Content-Type", "Mime-Version", "From", "To", "Subject", "Date"}, func(name string) bool { return msg.Header[name] != nil }) {
		return errUnreadableSource
	}
	return checkPart(textproto.MIMEHeader(msg.Header), msg.Body, map[string]bool{}, 0)
}

func checkPart(header textproto.MIMEHeader, body io.Reader, seen map[string]bool, depth int) error {
	mediaType, params, typeErr := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), "text/plain"))
	disposition, fileParams, dispositionErr := mime.ParseMediaType(cmp.Or(header.Get("Content-Disposition"), "inline"))
	switch name := cmp.Or(fileParams["filename"], params["name"]); {
	case typeErr != nil, dispositionErr != nil, len(header["Content-Type"]) > 1, len(header["Content-Disposition"]) > 1:
		return errUnreadableSource
	case name != "":
		return fmt.Errorf("the draft holds the file %q", name)
	case strings.HasPrefix(mediaType, "multipart/") && disposition == "inline":
		// Without more to read, a source cut in a part's header would look complete.
		body = io.MultiReader(body, strings.NewReader("\r\n\r\n"))
		return checkParts(multipart.NewReader(body, params["boundary"]), mediaType == "multipart/alternative", seen, depth+1)
	// Package mime drops a name in a character set that it does not know.
	case mentions(header.Get("Content-Type")+header.Get("Content-Disposition"), "name*"),
		disposition != "inline", seen[mediaType], mediaType != "text/plain" && mediaType != "text/html":
		return fmt.Errorf("the draft holds a file of type %s", mediaType)
	}
	seen[mediaType] = true
	if _, err := io.Copy(io.Discard, body); err != nil {
		return errUnreadableSource
	}
	return nil
}

func checkParts(parts *multipart.Reader, alternatives bool, seen map[string]bool, depth int) error {
	if depth > maxMIMEDepth {
		return fmt.Errorf("its source is nested over %d deep", maxMIMEDepth)
	}
	for n := 0; ; n++ {
		part, err := parts.NextRawPart()
		if err == io.EOF && n > 0 { // A wrapped EOF means that the source was cut short.
			return nil
		}
		if err != nil {
			return errUnreadableSource
		}
		if err := checkPart(part.Header, part, seen, depth); err != nil {
			return err
		}
		if n > 0 && !alternatives {
			return errors.New("the draft holds a part beside its body")
		}
	}
}
