//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A workload is threads that are read in turn.
type workload struct {
	name    string
	threads []*thread
}

// thread and message are what the user of a generic client would declare. The
// server writes them too.
type thread struct {
	ID           string    `json:"id"`
	MessageCount int       `json:"messageCount"`
	Messages     []message `json:"messages"`
}

type message struct {
	DisplayNames  []displayName `json:"addressDisplayNames,omitempty"`
	CcRecipients  []string      `json:"ccRecipients,omitempty"`
	Date          time.Time     `json:"date"`
	HistoryID     string        `json:"historyId"`
	HTMLBody      string        `json:"htmlBody,omitempty"`
	ID            string        `json:"id"`
	InternalDate  int64         `json:"internalDate,string"`
	LabelIDs      []string      `json:"labelIds"`
	PlaintextBody string        `json:"plaintextBody,omitempty"`
	Sender        string        `json:"sender"`
	SizeEstimate  int           `json:"sizeEstimate"`
	Snippet       string        `json:"snippet"`
	Subject       string        `json:"subject"`
	ThreadID      string        `json:"threadId"`
	ToRecipients  []string      `json:"toRecipients"`
}

type displayName struct {
	Name    string `json:"displayName"`
	Address string `json:"emailAddress"`
}

// A mail is what every client must end up with.
type mail struct{ id, sender, subject, text, html string }

func (t *thread) mail() []mail {
	all := make([]mail, len(t.Messages))
	for i, m := range t.Messages {
		all[i] = mail{id: m.ID, sender: m.Sender, subject: m.Subject, text: m.PlaintextBody, html: m.HTMLBody}
	}
	return all
}

// loadWorkloads returns the generated workloads, and one for each file.
func loadWorkloads(files []string) ([]workload, error) {
	all := []workload{
		{name: "1 short message", threads: generate(1, 300)},
		{name: "50 short messages", threads: generate(50, 300)},
		{name: "100 messages of 50 KB", threads: generate(100, 50_000)},
	}
	for _, file := range files {
		threads, err := readThreads(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, workload{name: filepath.Base(file), threads: threads})
	}
	for i, w := range all {
		for j, t := range w.threads {
			t.addMetadata(fmt.Sprintf("19a%05x%08x", i, j))
		}
	}
	return all, nil
}

func readThreads(file string) ([]*thread, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var entries []struct{ Thread thread }
	if err := json.Unmarshal(data, &entries); err != nil {
		return nil, err
	}
	var threads []*thread
	for i, entry := range entries {
		if len(entry.Thread.Messages) == 0 {
			return nil, fmt.Errorf(`entry %d has no "thread" with "messages"`, i)
		}
		threads = append(threads, &entry.Thread)
	}
	if len(threads) == 0 {
		return nil, errors.New("there is no thread in it")
	}
	return threads, nil
}

const historyID = 4200001

// addMetadata fills in what Gmail knows of a thread besides its mail.
func (t *thread) addMetadata(id string) {
	t.ID, t.MessageCount = id, len(t.Messages)
	for i := range t.Messages {
		m := &t.Messages[i]
		m.ThreadID, m.HistoryID, m.InternalDate = id, fmt.Sprint(historyID), m.Date.UnixMilli()
		m.LabelIDs = []string{"IMPORTANT", "CATEGORY_PERSONAL", "INBOX"}
		m.SizeEstimate = len(m.PlaintextBody) + len(m.HTMLBody)
		m.Snippet = html.EscapeString(fmt.Sprintf("%.100s", m.PlaintextBody))
	}
}

var vocabulary = strings.Fields(`the of and to in we you that it for on with as this be are have from or will please thanks meeting
	contract invoice quarter schedule review attached tomorrow team budget customer proposal update question, project. week. it's
	Friday delivery numbers before after about could should would there their which café "draft" R&D`)

// generate returns one thread. Each message has prose in lines of 72 and the
// same again in a mail program's markup, which come to about size bytes.
func generate(messages, size int) []*thread {
	random := rand.New(rand.NewPCG(uint64(messages), uint64(size)))
	t := new(thread)
	for i := range messages {
		var text, markup strings.Builder
		for text.Len()+markup.Len() < size {
			var line strings.Builder
			for line.Len() < 66 {
				line.WriteString(vocabulary[random.IntN(len(vocabulary))] + " ")
			}
			text.WriteString(line.String() + "\r\n")
			fmt.Fprintf(&markup, `<div dir="ltr">%s</div>`, html.EscapeString(line.String()))
		}
		t.Messages = append(t.Messages, message{
			ID:            fmt.Sprintf("19a%013x", i),
			Date:          time.Date(2026, 11, 2, 9, 30, 0, 0, time.UTC),
			Sender:        fmt.Sprintf("sender%d@example.com", i%7),
			ToRecipients:  []string{"ada@example.com"},
			Subject:       "Re: Budget for the café",
			PlaintextBody: text.String(),
			HTMLBody:      markup.String(),
		})
	}
	return []*thread{t}
}
