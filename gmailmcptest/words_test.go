package gmailmcptest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestTextMatchesByWholeWords(t *testing.T) {
	assertSearches(t, map[string]string{
		"REPORT":               "mn",
		"repo":                 "",
		`"tax report"`:         "n",
		`"report tax"`:         "",
		"+tax":                 "n",
		`"PO-7731"`:            "m",
		"审阅":                   "m",
		"subject:🎉":            "",
		"subject:7731":         "",
		"filename:pdf":         "m",
		`from:"Ann Lee"`:       "m",
		"from:ann@example.com": "m",
		`from:"@example.com"`:  "smn",
		"from:me":              "s",
		"to:me":                "m",
		"to:bo":                "",
		"cc:bo":                "m",
		"bcc:bo":               "s",
	})
}

func TestSubjectsMatchAcrossCaseSymbolsAndUnspacedScripts(t *testing.T) {
	for subject, value := range map[string]string{
		"STRASSE":       "Straße",
		"ΟΔΟΣ":          "οδος",
		"Cafe\u0301":    "café",
		"Only 5€ today": "€",
		"Only $5 today": "$5",
		"第三季度报告草稿":      "报告",
		"ສະບາຍດີທຸກຄົນ": "ທຸກ",
	} {
		box := gmailmcptest.NewServer()
		box.AddMessage(gmailmcp.Message{ID: "m", Subject: subject})
		box.AddMessage(gmailmcp.Message{Subject: "Only 5 today"})
		assert.Equal(t, list("m"), search(t, box, `subject:"`+value+`"`), value)
	}
}

func TestAnAddressAlsoFindsLongerOnes(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{ID: "exact", Sender: "lee@example.com"})
	box.AddMessage(gmailmcp.Message{ID: "longer name", Sender: "ann.lee@example.com"})
	box.AddMessage(gmailmcp.Message{ID: "longer domain", Sender: "lee@example.com.au"})
	box.AddMessage(gmailmcp.Message{ID: "other word", Sender: "ashlee@example.com"})

	assert.ElementsMatch(t, list("exact", "longer name", "longer domain"), search(t, box, "from:lee@example.com"))
}

func TestSearchReadsHeadersThatOnlyTheSourceShows(t *testing.T) {
	box := searchableMailbox()
	m := addEML(t, box, `From: ann@example.com
To: cy@example.org
Delivered-To: cy@example.org
List-Id: Gardeners <garden.lists.example.org>
Message-ID: <CA+1=b|c@mail.example.org>

Hi`)
	for _, query := range []string{
		"list:garden.lists.example.org", "list:garden@lists.example.org", "deliveredto:cy@example.org", "to:me to:cy",
		"rfc822msgid:CA+1=b|c@mail.example.org", "rfc822msgid:<CA+1=b|c@mail.example.org>",
	} {
		assert.Equal(t, list(m.ThreadID), search(t, box, query), query)
	}
	assert.Empty(t, search(t, box, "rfc822msgid:c@mail.example.org"))
}
