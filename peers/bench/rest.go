//go:build unix

package main

import (
	"context"
	"encoding/base64"
	"strings"
	"time"

	"google.golang.org/api/gmail/v1"
	"google.golang.org/api/option"
)

// asREST returns the thread as Gmail's REST API gives it, with only the headers
// that every mail has. Real mail has dozens more, which would slow the REST
// client and not the others.
func (t *thread) asREST() *gmail.Thread {
	rest := &gmail.Thread{Id: t.ID}
	for _, m := range t.Messages {
		payload := &gmail.MessagePart{
			MimeType: "multipart/alternative",
			Body:     new(gmail.MessagePartBody),
			Headers: []*gmail.MessagePartHeader{
				{Name: "From", Value: m.Sender},
				{Name: "To", Value: strings.Join(m.ToRecipients, ", ")},
				{Name: "Subject", Value: m.Subject},
				{Name: "Date", Value: m.Date.Format(time.RFC1123Z)},
				{Name: "Message-ID", Value: "<" + m.ID + "@example.com>"},
				{Name: "MIME-Version", Value: "1.0"},
				{Name: "Content-Type", Value: `multipart/alternative; boundary="000000000000a1b2c3"`},
			},
		}
		addPart(payload, "text/plain", m.PlaintextBody)
		addPart(payload, "text/html", m.HTMLBody)
		rest.Messages = append(rest.Messages, &gmail.Message{
			Id: m.ID, ThreadId: t.ID, LabelIds: m.LabelIDs, Snippet: m.Snippet, Payload: payload,
			HistoryId: historyID, InternalDate: m.InternalDate, SizeEstimate: int64(m.SizeEstimate),
		})
	}
	return rest
}

func addPart(parent *gmail.MessagePart, mimeType, body string) {
	if body == "" {
		return
	}
	parent.Parts = append(parent.Parts, &gmail.MessagePart{
		MimeType: mimeType,
		Headers:  []*gmail.MessagePartHeader{{Name: "Content-Type", Value: mimeType + `; charset="UTF-8"`}},
		Body:     &gmail.MessagePartBody{Size: int64(len(body)), Data: base64.URLEncoding.EncodeToString([]byte(body))},
	})
}

func restClient(ctx context.Context, endpoint string) (fetcher, error) {
	service, err := gmail.NewService(ctx, option.WithEndpoint(endpoint+"/"), option.WithTokenSource(token), option.WithTelemetryDisabled())
	return func(id string) ([]mail, error) {
		t, err := service.Users.Threads.Get("me", id).Format("full").Context(ctx).Do()
		if err != nil {
			return nil, err
		}
		all := make([]mail, len(t.Messages))
		for i, m := range t.Messages {
			if all[i], err = fromREST(m); err != nil {
				return nil, err
			}
		}
		return all, nil
	}, err
}

func fromREST(m *gmail.Message) (mail, error) {
	result := mail{id: m.Id}
	for _, header := range m.Payload.Headers {
		switch header.Name {
		case "From":
			result.sender = header.Value
		case "Subject":
			result.subject = header.Value
		}
	}
	for _, part := range m.Payload.Parts {
		body, err := base64.URLEncoding.DecodeString(part.Body.Data)
		if err != nil {
			return mail{}, err
		}
		if part.MimeType == "text/html" {
			result.html = string(body)
		} else {
			result.text = string(body)
		}
	}
	return result, nil
}
