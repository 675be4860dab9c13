package mailtext_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
)

const outlookHeader = "From: Ann Lee <ann@example.com>\nSent: Monday, November 2, 2026 11:49 AM\nTo: bo@example.com\nSubject: RE: Launch"

// replyTo returns what a transcript shows of a reply to Ann's offer.
func replyTo(reply string) string {
	thread := threadOf(offer, reply)
	for _, m := range thread.Messages {
		m.Subject, m.ToRecipients = "Launch", []string{"bo@example.com"}
		m.Date = time.Date(2026, 11, 2, 10, 49, 0, 0, time.UTC)
		m.AddressDisplayNames = []gmailmcp.AddressDisplayName{{EmailAddress: "ann@example.com", DisplayName: "Ann Lee"}}
	}
	return newestOf(thread)
}

func TestIntroductionThatOnlyRepeatsIsFolded(t *testing.T) {
	for _, introduction := range []string{
		"On Mon, Nov 2, 2026 at 11:49 AM Ann Lee <ann@example.com> wrote:",
		"On Mon, Nov 2, 2026 at 11:49 AM Ann Lee <\nann@example.com> wrote:",
		"> On 3 Nov 2026, at 00:49, Lee, Ann wrote:\n>",
		"Am 02.11.26 um 11:49 schrieb Ann Lee:",
		"Ann Lee a écrit :",
		"________________\n" + outlookHeader,
		"-----Original Message-----\n" + outlookHeader + "\n",
	} {
		assert.Equal(t, "| Monday at 10\n[quote of #1]\n", replyTo("Monday at 10\n"+introduction+"\n"+quoted(offer)), introduction)
	}
}

func TestIntroductionThatSaysMoreStays(t *testing.T) {
	for _, introduction := range []string{
		"I do not agree with what Ann wrote:",
		"Ann, on Monday:",
		"On Mon, Nov 2, 2026 at 11:49 AM bo@example.com wrote:",
		"On Oct 20, 2026 at 11:49 AM Ann Lee wrote:",
		"ma 2.11.2026 klo 11.49 Ann kirjoitti:",
	} {
		assert.Equal(t, verbatim(introduction)+"[quote of #1]\n", replyTo(introduction+"\n"+quoted(offer)))
	}
}

func TestHeaderFieldThatSaysMoreStays(t *testing.T) {
	assert.Equal(t, "[header of #1]\n| Cc: cy@example.com\n[quote of #1]\n", replyTo(outlookHeader+"\nCc: cy@example.com\n\n"+offer))
	assert.Equal(t, "[header of #1]\n| Subject: RE: Launch 4600\n[quote of #1]\n", replyTo(outlookHeader+" 4600\n\n"+offer))
}

func TestTextBetweenAHeaderAndItsQuoteStays(t *testing.T) {
	for _, between := range []string{"This mail came from outside.", "Launch"} {
		assert.Equal(t, "[header of #1]\n| "+between+"\n[quote of #1]\n", replyTo(outlookHeader+"\n\n"+between+"\n\n"+offer))
	}
}
