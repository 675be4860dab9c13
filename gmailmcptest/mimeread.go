package gmailmcptest

import (
	"bytes"
	"errors"
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"
)

// maxMIMEParts also bounds the nesting, each level of which slows the parser.
const maxMIMEParts = 500

var mimeParser = enmime.NewParser(
	enmime.DisableTextConversion(true),     // The endpoint converts HTML only when plain text is asked for.
	enmime.DisableCharacterDetection(true), // A declared character set is believed.
	enmime.MultipartWOBoundaryAsSinglePart(true),
	enmime.MaxMIMEParts(maxMIMEParts),
	enmime.SetCustomParseMediaType(parseMediaType),
)

// parseMediaType reads ASCII, which is MIME's default, as UTF-8. That changes
// no ASCII text, and is right for mail that declares nothing, as in list archives.
func parseMediaType(value string) (mediaType string, params map[string]string, invalidParams []string, err error) {
	mediaType, params, invalidParams, err = mediatype.Parse(value)
	if strings.EqualFold(params["charset"], "us-ascii") {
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
	envelope, err := mimeParser.ReadEnvelope(bytes.NewReader(source))
	if err != nil {
		return nil, nil, err
	}
	header := envelope.Root.Header
	if !slices.ContainsFunc(usualHeaders, func(name string) bool { return header.Get(name) != "" }) {
		return nil, nil, errNotMail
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
	text := cleanText(string(part.Content))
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
	// A multipart with no parts in it is shown as the text that it holds.
	isEmptyMultipart := strings.HasPrefix(part.ContentType, "multipart/")
	return isEmptyMultipart || slices.Contains([]string{"", "text/plain", "text/html"}, part.ContentType)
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
