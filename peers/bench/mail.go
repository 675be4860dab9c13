//go:build unix

package main

import (
	"encoding/base64"
	"fmt"
	"html"
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/api/gmail/v1"
)

// A workload is a thread of messages whose two bodies come to about size bytes each message.
type workload struct {
	name           string
	messages, size int
}

var workloads = []workload{
	{"1 short message", 1, 300},
	{"50 short items", 50, 300},
	{"10 messages of 10 KB", 10, 10_000},
	{"100 messages of 50 KB", 100, 50_000},
	{"1,000 messages of 50 KB", 1000, 50_000},
}

func (w workload) id() string { return fmt.Sprintf("%08x%08x", w.messages, w.size) }

// A mail is what every client must end up with.
type mail struct{ id, sender, subject, text, html string }

var vocabulary = strings.Fields(`the of and to in we you that it for on with as this be are have from or will please thanks meeting
	contract invoice quarter schedule review attached tomorrow team budget customer proposal update question, project. week. it's
	Friday delivery numbers before after about could should would there their which café "draft" R&D`)

// mail writes prose in lines of 72, and the same again in the markup of a mail program.
func (w workload) mail() []mail {
	random := rand.New(rand.NewPCG(uint64(w.messages), uint64(w.size)))
	all := make([]mail, w.messages)
	for i := range all {
		var text, markup strings.Builder
		for text.Len()+markup.Len() < w.size {
			var line strings.Builder
			for line.Len() < 66 {
				line.WriteString(vocabulary[random.IntN(len(vocabulary))] + " ")
			}
			text.WriteString(line.String() + "\r\n")
			fmt.Fprintf(&markup, `<div dir="ltr">%s</div>`, html.EscapeString(line.String()))
		}
		all[i] = mail{fmt.Sprintf("19a%013x", i), fmt.Sprintf("sender%d@example.com", i%7), "Re: Budget for the café", text.String(), markup.String()}
	}
	return all
}

var sentAt = time.Date(2026, 11, 2, 9, 30, 0, 0, time.UTC)

const recipient = "ada@example.com"

// thread and message are what the user of a generic client would declare. The
// server writes them too.
type thread struct {
	ID           string    `json:"id"`
	MessageCount int       `json:"messageCount"`
	Messages     []message `json:"messages"`
}

type message struct {
	Date          time.Time `json:"date"`
	HistoryID     string    `json:"historyId"`
	HTMLBody      string    `json:"htmlBody"`
	ID            string    `json:"id"`
	InternalDate  int64     `json:"internalDate,string"`
	LabelIDs      []string  `json:"labelIds"`
	PlaintextBody string    `json:"plaintextBody"`
	Sender        string    `json:"sender"`
	SizeEstimate  int       `json:"sizeEstimate"`
	Snippet       string    `json:"snippet"`
	Subject       string    `json:"subject"`
	ThreadID      string    `json:"threadId"`
	ToRecipients  []string  `json:"toRecipients"`
}

var labels = []string{"IMPORTANT", "CATEGORY_PERSONAL", "INBOX"}

func (m mail) snippet() string { return html.EscapeString(strings.ToValidUTF8(m.text[:60], "")) }

func (w workload) asMCP() thread {
	t := thread{ID: w.id(), MessageCount: w.messages}
	for _, m := range w.mail() {
		t.Messages = append(t.Messages, message{sentAt, "4200001", m.html, m.id, sentAt.UnixMilli(), labels, m.text, m.sender, w.size, m.snippet(), m.subject, t.ID, []string{recipient}})
	}
	return t
}

// asREST has only the headers that every mail has. Real mail has dozens more,
// which would slow the REST client and not the others.
func (w workload) asREST() *gmail.Thread {
	headers := func(pairs ...string) (all []*gmail.MessagePartHeader) {
		for i := 0; i < len(pairs); i += 2 {
			all = append(all, &gmail.MessagePartHeader{Name: pairs[i], Value: pairs[i+1]})
		}
		return all
	}
	part := func(id, mimeType, body string) *gmail.MessagePart {
		return &gmail.MessagePart{
			PartId: id, MimeType: mimeType, Headers: headers("Content-Type", mimeType+`; charset="UTF-8"`),
			Body: &gmail.MessagePartBody{Size: int64(len(body)), Data: base64.URLEncoding.EncodeToString([]byte(body))},
		}
	}
	t := &gmail.Thread{Id: w.id()}
	for _, m := range w.mail() {
		t.Messages = append(t.Messages, &gmail.Message{
			Id: m.id, ThreadId: t.Id, LabelIds: labels, Snippet: m.snippet(), HistoryId: 4200001, InternalDate: sentAt.UnixMilli(), SizeEstimate: int64(w.size),
			Payload: &gmail.MessagePart{
				MimeType: "multipart/alternative", Body: new(gmail.MessagePartBody),
				Headers: headers("From", m.sender, "To", recipient, "Subject", m.subject, "Date", sentAt.Format(time.RFC1123Z),
					"Message-ID", "<"+m.id+"@example.com>", "MIME-Version", "1.0", "Content-Type", `multipart/alternative; boundary="000000000000a1b2c3"`),
				Parts: []*gmail.MessagePart{part("0", "text/plain", m.text), part("1", "text/html", m.html)},
			},
		})
	}
	return t
}
