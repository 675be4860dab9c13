package gmailmcptest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestAddressesAsMailersWriteThem(t *testing.T) {
	for header, want := range map[string]struct {
		addresses []string
		firstName string
	}{
		"ann@example.com (Ann Lee)":                     {addresses: list(ann), firstName: "Ann Lee"},
		"ann at example.com (=?UTF-8?Q?Ann_L=C3=A9e?=)": {addresses: list(ann), firstName: "Ann Lée"},
		"=?KOI8-R?B?4c7OwQ==?= <ann@example.com>":       {addresses: list(ann), firstName: "Анна"},
		"Lee, Ann <ann@example.com>":                    {addresses: list(ann), firstName: "Lee, Ann"},
		"Ann [Sales] <ann@example.com>; bo@example.com": {addresses: list(ann, bo), firstName: "Ann [Sales]"},
		"Team: ann@example.com, bo@example.com;":        {addresses: list(ann, bo)},
		`"ann@example.com,x"@example.org`:               {addresses: list(`"ann@example.com,x"@example.org`)},
		"MAILER-DAEMON":                                 {addresses: list("MAILER-DAEMON")},
		"undisclosed-recipients:;":                      {},
	} {
		m := addEML(t, gmailmcptest.NewServer(), "Subject: Hi\nTo: "+header+"\n\nHi")
		assert.Equal(t, want.addresses, m.ToRecipients, header)
		firstName := ""
		if len(m.AddressDisplayNames) > 0 {
			firstName = m.AddressDisplayNames[0].DisplayName
		}
		assert.Equal(t, want.firstName, firstName, header)
	}
}
