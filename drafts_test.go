package gmailmcp_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
)

// retitlings returns the ways to give a draft a new subject and nothing else.
func retitlings(ctx context.Context, c *gmailmcp.Client, id string) []func() error {
	return []func() error{
		func() error {
			return errOf(c.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: id, Subject: "New"}))
		},
		func() error {
			return c.CallTool(ctx, "update_draft", map[string]string{"draftId": id, "subject": "New"}, nil)
		},
		func() error {
			return c.CallTool(ctx, "update_draft", json.RawMessage(`{"draftId":"`+id+`","subject":"New","attachments":[]}`), nil)
		},
	}
}

func multipart(subtype string, parts ...string) string {
	delimiter := fmt.Sprint("\r\n--b", len(strings.Join(parts, "")), "x")
	return fmt.Sprintf("Content-Type: multipart/%s; boundary=%s\r\n%s\r\n%s%[3]s--\r\n", subtype, delimiter[4:], delimiter, strings.Join(parts, delimiter+"\r\n"))
}

const (
	plainPart = "Content-Type: text/plain; charset=utf-8\r\n\r\nHello???>>> Content-Disposition: attachment"
	htmlPart  = "Content-Type: text/html\r\n\r\n<p>Hello</p>"
)

func TestAnUpdateIsSentOnlyOnProofOfNoAttachments(t *testing.T) {
	body, deep := multipart("alternative", plainPart, htmlPart), plainPart
	for range 1000 {
		deep = multipart("mixed", deep)
	}
	for name, tc := range map[string]struct {
		source string
		safe   bool
	}{
		"plain":              {plainPart, true},
		"no content type":    {"Subject: Hi\n\nHello", true},
		"headers alone":      {"Subject: Hi\n", true},
		"plain and HTML":     {body, true},
		"wrapped body":       {multipart("mixed", body), true},
		"file":               {multipart("mixed", body, "Content-Type: application/pdf; name=a.pdf\r\n\r\nx"), false},
		"inline image":       {multipart("alternative", plainPart, multipart("related", htmlPart, "Content-Type: image/png\r\nContent-ID: <a>\r\n\r\nx")), false},
		"nameless text file": {multipart("mixed", plainPart, htmlPart), false},
		"two plain texts":    {multipart("alternative", plainPart, plainPart), false},
		"only a text file":   {"Content-Type: text/plain\r\nContent-Disposition: attachment\r\n\r\nx", false},
		"name in Shift JIS":  {"Content-Type: text/plain; name*=shift_jis''%82%a0\r\n\r\nx", false},
		"attached mail":      {multipart("mixed", "Content-Type: message/rfc822\r\n\r\n"+plainPart), false},
		"invitation":         {multipart("alternative", plainPart, "Content-Type: text/calendar\r\n\r\nx"), false},
		"two content types":  {"Content-Type: text/plain\r\nContent-Type: image/png\r\n\r\nx", false},
		"cut short":          {body[:len(body)-12], false},
		"cut between parts":  {strings.TrimSuffix(body, "--\r\n") + "\r\n", false},
		"no parts":           {"Content-Type: multipart/mixed; boundary=b\r\n\r\n--b--\r\n", false},
		"no boundary":        {"Content-Type: multipart/mixed\r\n\r\nx", false},
		"prose":              {"Error: the source is not available", false},
		"rubbish":            {"@@@", false},
		"deep nesting":       {deep, false},
	} {
		for _, encode := range []func([]byte) string{func(b []byte) string { return string(b) }, base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString} {
			s, c := scripted(t, payload(`{"id":"d","raw":`+quote(encode([]byte(tc.source)))+`}`))
			for _, retitle := range retitlings(t.Context(), c, "d") {
				err := retitle()
				lastTool := s.requests[len(s.requests)-1].Params.Name
				if tc.safe {
					assert.NoError(t, err, name)
					assert.Equal(t, "update_draft", lastTool, name)
				} else {
					assert.ErrorIs(t, err, gmailmcp.ErrWouldDropAttachments, name)
					assert.Equal(t, "get_draft", lastTool, name)
				}
			}
		}
	}
}

func TestAnUpdateIsNotSentWhenTheSourceCannotBeRead(t *testing.T) {
	for name, tc := range map[string]struct {
		reply canned
		kinds []error
	}{
		"no source":   {payload(`{"id":"d"}`), []error{gmailmcp.ErrWouldDropAttachments}},
		"raw refused": {toolError(200, "RAW format is not supported here"), []error{gmailmcp.ErrWouldDropAttachments}},
		"outage":      {errorPage, []error{gmailmcp.ErrWouldDropAttachments, gmailmcp.ErrUnavailable}},
		"bad token":   {toolError(401, ""), []error{gmailmcp.ErrUnauthenticated}},
		"denied":      {googleError(400, "UserDeniedAction"), []error{gmailmcp.ErrDenied}},
		"no draft":    {toolError(200, "not found"), []error{gmailmcp.ErrNotFound}},
	} {
		bubble(t, name, func(t *testing.T) {
			s, c := scripted(t, tc.reply)
			for _, retitle := range retitlings(t.Context(), c, "d") {
				assertKinds(t, retitle(), tc.kinds...)
			}
			for _, r := range s.requests {
				assert.Equal(t, "get_draft", r.Params.Name)
			}
		})
	}
}

func TestAttachmentsGoOnlyWhenTheCallerSaysSo(t *testing.T) {
	box, c := newMailbox(t)
	ctx, id := t.Context(), box.AddDraft(gmailmcp.Draft{HTMLBody: "<p>Hi"}, contract).ID
	assertKinds(t, retitlings(ctx, c, id)[0](), gmailmcp.ErrWouldDropAttachments)
	for _, args := range []string{`{"draftId":"%s","dropAttachments":true}`, `{"draftId":"%s","DropAttachments":true}`, `{"draft_id":"%s"}`, `{"draftId":"x","draftId":"%s"}`} {
		assertKinds(t, c.CallTool(ctx, "update_draft", json.RawMessage(fmt.Sprintf(args, id)), nil), gmailmcp.ErrInvalidArgument)
	}
	drop := &gmailmcp.UpdateDraftRequest{DraftID: id, DropAttachments: true}
	assertKinds(t, c.CallTool(ctx, "update_draft", drop, nil), gmailmcp.ErrWouldDropAttachments)
	assert.Len(t, box.Attachments(id), 1)

	replace := &gmailmcp.UpdateDraftRequest{DraftID: id, Attachments: []gmailmcp.Attachment{contract, note}, DropAttachments: true}
	require.NoError(t, errOf(c.UpdateDraft(ctx, replace)))
	assert.Len(t, box.Attachments(id), 2)
	require.NoError(t, errOf(c.UpdateDraft(ctx, drop)))
	assert.Empty(t, box.Attachments(id))
}

func TestAFileAddedWhileAPersonThinksIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, other := newMailbox(t, allowOnce)
		id := box.AddDraft(gmailmcp.Draft{}).ID
		box.RequireApproval("update_draft")
		c := clientOf(t, box, gmailmcp.WithApprover(func(ctx context.Context, _ *gmailmcp.Approval) (gmailmcp.Choice, error) {
			<-time.After(time.Minute)
			return gmailmcp.AllowOnce, errOf(other.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: id, Attachments: []gmailmcp.Attachment{contract}}))
		}))
		assertKinds(t, retitlings(t.Context(), c, id)[0](), gmailmcp.ErrWouldDropAttachments)
		assert.Len(t, box.Attachments(id), 1)
	})
}

func TestAnInlineImageIsAnAttachment(t *testing.T) {
	box, c := newMailbox(t)
	id := box.AddDraft(gmailmcp.Draft{}, gmailmcp.Attachment{MIMEType: "image/png", Content: []byte("x"), Inline: true}).ID
	assertKinds(t, retitlings(t.Context(), c, id)[0](), gmailmcp.ErrWouldDropAttachments)
}

var note = gmailmcp.Attachment{Filename: "note.txt", MIMEType: "text/plain", Content: []byte("Sign it")}

func TestAddingAFileDoesNotDeleteAnother(t *testing.T) {
	box, c := newMailbox(t)
	empty, full := box.AddDraft(gmailmcp.Draft{}).ID, box.AddDraft(gmailmcp.Draft{}, contract).ID
	addNote := func(id string) *gmailmcp.UpdateDraftRequest {
		return &gmailmcp.UpdateDraftRequest{DraftID: id, Attachments: []gmailmcp.Attachment{note}}
	}

	assertKinds(t, errOf(c.UpdateDraft(t.Context(), addNote(full))), gmailmcp.ErrWouldDropAttachments)
	assertKinds(t, c.CallTool(t.Context(), "update_draft", addNote(full), nil), gmailmcp.ErrWouldDropAttachments)
	assert.Equal(t, []gmailmcp.Attachment{contract}, box.Attachments(full))

	require.NoError(t, errOf(c.UpdateDraft(t.Context(), addNote(empty))))
	assert.Equal(t, []gmailmcp.Attachment{note}, box.Attachments(empty))
}

func TestANewBodyDoesNotDropADriveFile(t *testing.T) {
	const link = "https://drive.google.com/file/d/1AbCdEfGhIjKlMnOpQrStUvWxYz012345/view"
	for name, tc := range map[string]struct {
		update gmailmcp.UpdateDraftRequest
		safe   bool
	}{
		"no link":         {update: gmailmcp.UpdateDraftRequest{Body: "Shorter"}},
		"no link in HTML": {update: gmailmcp.UpdateDraftRequest{HTMLBody: "<p>Shorter"}},
		"a quoted link":   {update: gmailmcp.UpdateDraftRequest{Body: "Shorter\n> " + link}},
		"not in the HTML": {update: gmailmcp.UpdateDraftRequest{Body: "See " + link, HTMLBody: "<p>Shorter"}},
		"in the HTML":     {update: gmailmcp.UpdateDraftRequest{Body: "Shorter", HTMLBody: "<p>" + link}, safe: true},
		"the link":        {update: gmailmcp.UpdateDraftRequest{Body: "See " + link}, safe: true},
		"no new body":     {update: gmailmcp.UpdateDraftRequest{Subject: "New"}, safe: true},
		"on purpose":      {update: gmailmcp.UpdateDraftRequest{Body: "Shorter", DropAttachments: true}, safe: true},
	} {
		box, c := newMailbox(t)
		tc.update.DraftID = box.AddDraft(gmailmcp.Draft{HTMLBody: `<a href="` + link + `">Plan</a>`}).ID
		_, err := c.UpdateDraft(t.Context(), &tc.update)
		assert.Equal(t, !tc.safe, errors.Is(err, gmailmcp.ErrWouldDropAttachments), "%s: %v", name, err)
		assert.Equal(t, tc.safe, len(box.Calls("update_draft")) == 1, name)
	}
}

func TestUpdatesAtOnceDoNotLoseEachOthersFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t)
		box.SetLatency(time.Second)
		id := box.AddDraft(gmailmcp.Draft{}).ID
		var updates sync.WaitGroup
		updates.Go(func() {
			assert.NoError(t, errOf(c.UpdateDraft(t.Context(), &gmailmcp.UpdateDraftRequest{DraftID: id, Attachments: []gmailmcp.Attachment{contract}})))
		})
		synctest.Wait()
		assertKinds(t, retitlings(t.Context(), c, id)[0](), gmailmcp.ErrWouldDropAttachments)
		updates.Wait()
		assert.Len(t, box.Attachments(id), 1)
	})
}
