package example

import (
	"fmt"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// Mailbox returns the made-up mailbox: a few threads, one of them withheld, and
// more drafts than fit on a page. Sending from it needs approval.
func Mailbox() *gmailmcptest.Server {
	const me, day = gmailmcptest.Account, 24 * time.Hour
	box, now := gmailmcptest.NewServer(), time.Now().Truncate(time.Minute)
	mail := func(age time.Duration, from, subject, body string) gmailmcp.Message {
		return gmailmcp.Message{Date: now.Add(-age), Sender: from, ToRecipients: []string{me}, Subject: subject, PlaintextBody: body}
	}

	first := box.AddMessage(mail(5*time.Hour, "zoe@example.com", "Café on Friday?", "Shall we meet at the new café on Friday?"))
	answer := mail(3*time.Hour, me, "Re: Café on Friday?", "Gladly. Is ten too early?\n\n> Shall we meet at the new café on Friday?")
	answer.ThreadID, answer.ToRecipients, answer.LabelIDs = first.ThreadID, []string{first.Sender}, []string{gmailmcp.LabelSent}
	box.AddMessage(answer)
	last := mail(time.Hour, first.Sender, answer.Subject, "Ten is fine.\n\n> Gladly. Is ten too early?\n>\n>> Shall we meet at the new café on Friday?")
	last.ThreadID = first.ThreadID
	box.AddMessage(last)

	box.AddMessage(mail(day, "billing@paper.example", "Invoice 1042", "Your invoice for paper is attached."),
		gmailmcp.Attachment{Filename: "1042.pdf", MIMEType: "application/pdf", Content: []byte("%PDF-1.7")})
	box.AddMessage(mail(2*day, "ops@couriers.example", "Invoice 77, second notice", "Could you confirm that the invoice arrived?"))
	news := mail(3*day, "news@garden.example", "This week in the garden", "")
	news.HTMLBody = `<h1>Frost ahead</h1><p>Cover the <a href="https://garden.example/figs">figs</a>.</p>`
	box.AddMessage(news)
	box.AddMessage(mail(4*day, "prank@example.net", "You won\x1b[2J a prize", "The subject tries to clear your screen."))
	box.Withhold(box.AddMessage(mail(6*day, "hr@example.com", "Salaries", "Confidential.")).ThreadID, gmailmcp.OmissionConfidential)

	draft := func(date time.Time, subject string) {
		box.AddDraft(gmailmcp.Draft{Date: date, Subject: subject, ToRecipients: []string{"bo@example.com"}, PlaintextBody: "To be written."})
	}
	for i := range 57 {
		draft(now.Add(-time.Duration(i+1)*time.Hour), fmt.Sprint("Note ", i+1))
	}
	draft(now.Add(-45*day), "Holiday plans")
	draft(now.Add(-200*day), "Letter to the landlord")
	draft(time.Time{}, "Undated idea")

	box.RequireApproval("send_message")
	return box
}
