package gmailmcptest

import (
	"bytes"
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"
	"golang.org/x/text/encoding/htmlindex"
)

// The parser slows down with each level of nesting and each parameter of a type.
const (
	maxMIMEParts      = 500
	maxMediaTypeBytes = 8 << 10
)

var mimeParser = enmime.NewParser(
	enmime.DisableTextConversion(true), // The endpoint converts HTML only when plain text is asked for.
	enmime.DisableCharacterDetection(true),
	enmime.SetCustomParseMediaType(parseAsUTF8),
	enmime.MultipartWOBoundaryAsSinglePart(true),
	enmime.MaxMIMEParts(maxMIMEParts),
)

// parseAsUTF8 tells the parser that every part is in UTF-8 already. It would
// otherwise convert attached text files too, and change their bytes.
func parseAsUTF8(value string) (mediaType string, params map[string]string, invalidParams []string, err error) {
	if len(value) > maxMediaTypeBytes {
		return "", nil, nil, fmt.Errorf("a content type is over %d bytes", maxMediaTypeBytes)
	}
	mediaType, params, invalidParams, err = mediatype.Parse(value)
	if params != nil {
		params["charset"] = "utf-8"
	}
	return mediaType, params, invalidParams, err
}

var (
	errNotMail = errors.New("it does not start with the headers of a mail")

	// Prose with a colon in it parses as a header too, so a mail must have one of these.
	usualHeaders = []string{"From", "To", "Reply-To", "Subject", "Date", "Message-Id", "Received", "Content-Type", "Mime-Version"}
)

// parseMIME reads a mail. The envelope gives the caller its other headers.
func parseMIME(source []byte) (*message, *enmime.Envelope, error) {
	if endsLinesWithCR(source) {
		return nil, nil, errors.New("its lines end in a carriage return alone; save it with LF or CRLF")
	}
	envelope, err := mimeParser.ReadEnvelope(bytes.NewReader(source))
	if err != nil {
		return nil, nil, fmt.Errorf("it is not valid MIME: %.200s", err.Error()) // The error can quote much of the mail.
	}
	if err := checkComplete(envelope); err != nil {
		return nil, nil, err
	}

	m := new(message)
	m.readHeaders(envelope)
	m.readPart(envelope.Root, "")
	m.SizeEstimate = len(source)
	if len(m.files) == 0 {
		m.source = string(source)
	}
	return m, envelope, nil
}

// endsLinesWithCR is true of text from classic Mac OS, which would read as one line.
func endsLinesWithCR(text []byte) bool {
	return !bytes.Contains(text, []byte("\n")) && bytes.Count(text, []byte("\r")) > 1
}

// checkComplete reports what the parser passes over although content is lost by it.
func checkComplete(envelope *enmime.Envelope) error {
	root := envelope.Root
	if !slices.ContainsFunc(usualHeaders, func(name string) bool { return root.Header.Get(name) != "" }) {
		return errNotMail
	}
	if root.DepthMatchFirst(lacksItsParts) != nil {
		return errors.New("the boundary of a multipart does not occur in it")
	}
	hasBody := root.FirstChild != nil || len(root.Content) > 0
	for _, problem := range envelope.Errors {
		if problem.Name == enmime.ErrorMalformedBase64 && problem.Severe {
			return fmt.Errorf("a part is damaged: %s", problem.Detail)
		}
		if problem.Name == enmime.ErrorMalformedHeader && !hasBody {
			return errors.New("no empty line separates its headers from its body")
		}
	}
	return nil
}

// lacksItsParts is false where a mailer used one boundary at two levels, since
// the inner parts are then read as the siblings of their parent.
func lacksItsParts(part *enmime.Part) bool {
	isEmpty := isMultipart(part) && part.Boundary != "" && part.FirstChild == nil
	return isEmpty && part.NextSibling == nil
}

func isMultipart(part *enmime.Part) bool { return strings.HasPrefix(part.ContentType, "multipart/") }

func (m *message) readHeaders(envelope *enmime.Envelope) {
	header := envelope.Root.Header
	m.Subject = cleanText(envelope.GetHeader("Subject"))
	m.Date, _ = mail.ParseDate(header.Get("Date")) // A date that cannot be read stays unknown.
	m.setAddresses(header.Get("From"), header.Values("To"), header.Values("Cc"), header.Values("Bcc"))

	m.headers = headers{
		references:  parseMessageIDs(header.Get("References")),
		replyTo:     bareAddresses(parseAddresses(header.Values("Reply-To"))),
		deliveredTo: bareAddresses(parseAddresses(header.Values("Delivered-To"))),
		listID:      envelope.GetHeader("List-Id"),
	}
	if ids := parseMessageIDs(header.Get("Message-Id")); len(ids) > 0 {
		m.headers.messageID = ids[0]
	}
	// Old mailers put an address after the id here, so only the first one counts.
	parent := parseMessageIDs(header.Get("In-Reply-To"))
	if len(parent) > 0 && len(m.headers.references) == 0 {
		m.headers.references = parent[:1]
	}
}

var bracketedID = regexp.MustCompile(`<([^<>]+)>`)

func parseMessageIDs(value string) []string {
	if value != "" && !strings.ContainsAny(value, "< ") { // Some mailers leave the brackets out.
		return []string{value}
	}
	var ids []string
	for _, match := range bracketedID.FindAllStringSubmatch(value, -1) {
		ids = append(ids, strings.ReplaceAll(match[1], " ", "")) // A long id may have been folded.
	}
	return ids
}

// readPart adds a part to the bodies or to the files. A part's id is its path
// in the tree, counted from zero.
func (m *message) readPart(part *enmime.Part, partID string) {
	if part.FirstChild != nil {
		for i, child := 0, part.FirstChild; child != nil; i, child = i+1, child.NextSibling {
			m.readPart(child, strings.TrimPrefix(partID+"."+strconv.Itoa(i), "."))
		}
		return
	}
	if !isBody(part) {
		m.files = append(m.files, file{
			Filename: cleanText(part.FileName),
			Content:  bytes.Clone(part.Content), // without the spare room of the parser's buffer
			MIMEType: part.ContentType,
			Inline:   part.Disposition != "attachment" && part.ContentID != "",
			partID:   partID,
		})
		return
	}
	text := cleanText(decodeText(part))
	if part.ContentType == "text/html" {
		m.HTMLBody += text
		return
	}
	m.PlaintextBody = joinNonEmpty("\n", m.PlaintextBody, text)
}

func isBody(part *enmime.Part) bool {
	if part.Disposition == "attachment" || part.FileName != "" {
		return false
	}
	// A type with no subtype, or a multipart with no boundary, is shown as text.
	isMalformed := !strings.Contains(part.ContentType, "/") || isMultipart(part)
	return isMalformed || part.ContentType == "text/plain" || part.ContentType == "text/html"
}

// decodeText reads a body in its declared character set. Without a known one it
// is UTF-8, as in list archives. So is ASCII, which that leaves unchanged.
func decodeText(part *enmime.Part) string {
	_, params, _, _ := mediatype.Parse(part.Header.Get("Content-Type"))
	encoding, err := htmlindex.Get(params["charset"])
	if err != nil || strings.EqualFold(params["charset"], "us-ascii") {
		return string(part.Content)
	}
	text, _ := encoding.NewDecoder().Bytes(part.Content) // A bad byte becomes U+FFFD, not an error.
	return string(text)
}

// cleanText gives the same text however the file's lines end.
func cleanText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\r\n", "\n")
}

func joinNonEmpty(separator, first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + separator + second
}
