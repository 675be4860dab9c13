package gmailmcptest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// invoice has encoded headers, two bodies in two character sets, an inline image and a text file.
const invoice = `From: =?ISO-8859-1?Q?Zo=EB?= <zoe@example.com>
To: me@example.com,
 bo@example.com
Subject: =?UTF-8?B?UmVjaG51bmcgZsO8cg==?=
 =?UTF-8?Q?_M=C3=A4rz?=
Date: Mon, 9 Mar 2026 07:00:00 -0500
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=outer

--outer
Content-Type: multipart/alternative; boundary=inner

--inner
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

Gr=FC=DFe,
it=92s due.
--inner
Content-Type: multipart/related; boundary=related

--related
Content-Type: text/html; charset=Shift_JIS
Content-Transfer-Encoding: base64

PHA+kL+LgQ==
--related
Content-Type: image/png
Content-ID: <logo>
Content-Transfer-Encoding: base64

iVBORw0K
--related--
--inner--
--outer
Content-Type: text/csv; charset=iso-8859-1
Content-Disposition: attachment; filename*=UTF-8''M%C3%A4rz.csv
Content-Transfer-Encoding: base64

TeRyeg0K
--outer--
`

func TestHeadersBodiesAndFilesAreDecoded(t *testing.T) {
	box := gmailmcptest.NewServer()
	m := addEML(t, box, invoice)

	assert.Equal(t, "zoe@example.com", m.Sender)
	assert.Equal(t, []gmailmcp.AddressDisplayName{{EmailAddress: "zoe@example.com", DisplayName: "Zoë"}}, m.AddressDisplayNames)
	assert.Equal(t, list(me, bo), m.ToRecipients)
	assert.Equal(t, "Rechnung für März", m.Subject)
	assert.Equal(t, march9, m.Date)
	assert.Equal(t, "Grüße,\nit’s due.", m.PlaintextBody)
	assert.Equal(t, "<p>請求", m.HTMLBody)
	assert.Equal(t, []gmailmcp.Attachment{
		{MIMEType: "image/png", Content: []byte("\x89PNG\r\n"), Inline: true},
		{Filename: "März.csv", MIMEType: "text/csv", Content: []byte("M\xe4rz\r\n")},
	}, box.Attachments(m.ID), "a file keeps its bytes")
	assert.Equal(t, "0.1.1", m.Attachments[0].PartID)
	assert.Equal(t, "1", m.Attachments[1].PartID)
}

func TestTextWithoutAKnownCharacterSetIsUTF8(t *testing.T) {
	for _, header := range []string{
		"X-Nothing: declared",
		"Content-Type: text/plain",
		"Content-Type: text/plain; charset=US-ASCII",
		"Content-Type: text/plain; charset=made-up",
		"Content-Type: text",
	} {
		m := addEML(t, gmailmcptest.NewServer(), "From: ann@example.com\n"+header+"\n\nCafé \xff")
		assert.Equal(t, "Café \uFFFD", m.PlaintextBody, header)
	}
}

func TestMailThatWouldLoseContentIsRefusedWithTheCause(t *testing.T) {
	const from = "From: ann@example.com\n"
	const multipart = from + "Content-Type: multipart/mixed; boundary=b\n\n"
	for source, want := range map[string]string{
		"":                            "headers of a mail",
		"Note: buy milk\n\nToday":     "headers of a mail",
		"From: ann@example.com\r\rHi": "carriage return",
		"Buy milk":                    "not valid MIME",
		from + "Buy milk":             "no empty line",
		from + "Content-Transfer-Encoding: base64\n\nA":                              "damaged",
		multipart + "No part":                                                        "boundary",
		multipart + strings.Repeat("--b\n\nx\n", 501):                                "more than 500 parts",
		from + "Content-Type: text/plain" + strings.Repeat("; a=b", 2000) + "\n\nHi": "over 8192 bytes",
	} {
		box := gmailmcptest.NewServer()
		_, err := box.AddEML(strings.NewReader(source))
		assert.ErrorContains(t, err, want)
		assert.Empty(t, search(t, box, ""))
	}
}
