// Package integration_test is one suite for two endpoints: gmailmcptest, and
// with the build tag live, Google's. A test that passes on one and fails on the
// other has found a difference between them.
package integration_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
)

type endpoint struct {
	*gmailmcp.Client
	// account is the mailbox's own address, and empty unless writes are wanted.
	account string
}

func runSuite(t *testing.T, e endpoint) {
	t.Run("schemas", e.schemas)
	t.Run("reads", e.reads)
	t.Run("writes", func(t *testing.T) {
		if e.account == "" {
			t.Skip("set GMAILMCP_WRITE_AS to the account's own address")
		}
		// A draft shows whose mailbox this is, so that a wrong address gets no mail.
		probe, err := e.GetDraft(t.Context(), &gmailmcp.GetDraftRequest{DraftID: e.newDraft(t, nil)})
		require.NoError(t, err)
		require.True(t, strings.EqualFold(e.account, probe.Sender), "the account is %q, not %q", probe.Sender, e.account)

		t.Run("drafts", e.drafts)
		t.Run("mail", e.mail)
	})
}

func (e endpoint) schemas(t *testing.T) {
	data, err := os.ReadFile("../gmailmcptest/tools.json")
	require.NoError(t, err)
	var ours struct{ Tools []*gmailmcp.Tool }
	require.NoError(t, json.Unmarshal(data, &ours))
	theirs, err := e.ListTools(t.Context())
	require.NoError(t, err)
	assert.Equal(t, shapes(t, ours.Tools), shapes(t, theirs))
}

// A shape is a schema without its prose.
type shape struct {
	Type, Format   string
	Ref            string           `json:"$ref"`
	Defs           map[string]shape `json:"$defs"`
	Properties     map[string]shape
	Items          *shape
	Required, Enum []string
}

func shapes(t *testing.T, tools []*gmailmcp.Tool) map[string]shape {
	all := map[string]shape{}
	for _, tool := range tools {
		for side, schema := range map[string]json.RawMessage{" input": tool.InputSchema, " output": tool.OutputSchema} {
			var s shape
			require.NoError(t, json.Unmarshal(schema, &s), tool.Name+side)
			all[tool.Name+side] = s
		}
	}
	return all
}

func (e endpoint) reads(t *testing.T) {
	ctx := t.Context()
	inbox, err := e.LabelByName(ctx, "inbox")
	require.NoError(t, err)
	assert.Equal(t, gmailmcp.LabelInbox, inbox.LabelID)

	nothing, err := e.SearchThreads(ctx, &gmailmcp.SearchThreadsRequest{Query: gmailmcp.Term("subject", rand.Text())})
	require.NoError(t, err)
	assert.Empty(t, nothing.Threads)

	_, err = e.GetMessage(ctx, &gmailmcp.GetMessageRequest{MessageID: "1000000000000000"})
	assert.ErrorIs(t, err, gmailmcp.ErrNotFound)
	assert.ErrorIs(t, e.CallTool(ctx, "list_labels", map[string]int{"unknown": 1}, nil), gmailmcp.ErrInvalidArgument)
	_, err = e.ListFilters(ctx, nil)
	assert.NoError(t, err)
	_, err = e.ListDrafts(ctx, nil)
	assert.NoError(t, err)

	read := 0
	for thread, err := range e.FetchThreads(ctx, &gmailmcp.FetchThreadsRequest{Query: gmailmcp.Before(time.Now().Add(time.Hour)), Limit: 3}) {
		if errors.Is(err, gmailmcp.ErrWithheld) {
			break
		}
		require.NoError(t, err)
		bare, err := e.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: thread.ID, MessageFormat: gmailmcp.FormatMetadataOnly})
		require.NoError(t, err)
		require.Len(t, bare.Messages, len(thread.Messages))
		assert.Equal(t, thread.Messages[0].ID, bare.Messages[0].ID)
		assert.False(t, bare.Messages[0].Date.IsZero())
		assert.Empty(t, bare.Messages[0].Subject)
		read++
	}
	assert.Positive(t, read, "the mailbox needs some mail")
}

var note = []gmailmcp.Attachment{{Filename: "note.txt", Content: []byte("A test's attachment.")}}

func newSubject() string { return "gmailmcp test 测试 " + rand.Text() }

func (e endpoint) newDraft(t *testing.T, files []gmailmcp.Attachment) string {
	draft, err := e.CreateDraft(t.Context(), &gmailmcp.CreateDraftRequest{To: []string{e.account}, Subject: newSubject(), Body: "Kept.", Attachments: files})
	require.NoError(t, err)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		current, err := e.GetDraft(ctx, &gmailmcp.GetDraftRequest{DraftID: draft.ID})
		require.NoError(t, err)
		assert.NoError(t, e.TrashMessage(ctx, current.MessageID))
	})
	return draft.ID
}

func (e endpoint) drafts(t *testing.T) {
	ctx, subject := t.Context(), newSubject()
	_, err := e.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: e.newDraft(t, note), Subject: subject})
	assert.ErrorIs(t, err, gmailmcp.ErrWouldDropAttachments)

	plain := e.newDraft(t, nil)
	_, err = e.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: plain, Subject: subject})
	require.NoError(t, err)
	updated, err := e.GetDraft(ctx, &gmailmcp.GetDraftRequest{DraftID: plain})
	require.NoError(t, err)
	assert.Equal(t, subject, updated.Subject)
	assert.Contains(t, updated.PlaintextBody, "Kept.")

	raw, err := e.GetDraft(ctx, &gmailmcp.GetDraftRequest{DraftID: plain, MessageFormat: gmailmcp.FormatRaw})
	require.NoError(t, err)
	source, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(raw.Raw, "="))
	require.NoError(t, err, "raw is base64url")
	assert.Contains(t, string(source), e.account)
}

func (e endpoint) mail(t *testing.T) {
	ctx, self, subject := t.Context(), []string{e.account}, newSubject()
	trashLater := func(m *gmailmcp.Message, err error) *gmailmcp.Message {
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, e.TrashThread(context.WithoutCancel(ctx), m.ThreadID)) })
		return m
	}
	get := func(id string) *gmailmcp.Message {
		m, err := e.GetMessage(ctx, &gmailmcp.GetMessageRequest{MessageID: id})
		require.NoError(t, err)
		return m
	}
	sent := trashLater(e.SendMessage(ctx, &gmailmcp.SendMessageRequest{To: self, Subject: subject, Body: "One.", Attachments: note}))
	assert.Equal(t, subject, get(sent.ID).Subject)

	reply := trashLater(e.Reply(ctx, &gmailmcp.ReplyRequest{MessageID: sent.ID, To: self, Body: "Two."}))
	assert.Equal(t, sent.ThreadID, reply.ThreadID)
	forward := trashLater(e.Forward(ctx, &gmailmcp.ForwardRequest{MessageID: sent.ID, To: self}))
	assert.Equal(t, sent.ID, forward.OriginalMessageID)
	assert.True(t, slices.ContainsFunc(get(forward.ID).Attachments, func(a gmailmcp.AttachmentMetadata) bool { return a.Filename == "note.txt" }))

	_, err := e.GetMessage(ctx, &gmailmcp.GetMessageRequest{MessageID: sent.ID, MessageFormat: gmailmcp.FormatRaw})
	assert.ErrorIs(t, err, gmailmcp.ErrInvalidArgument, "raw is refused for mail with files")

	// No tool deletes a label or a filter, so every run uses this one label and makes no filter.
	label, err := e.EnsureLabel(ctx, "gmailmcp-test")
	require.NoError(t, err)
	require.NoError(t, e.LabelThread(ctx, sent.ThreadID, label.LabelID))
	assert.Contains(t, get(reply.ID).LabelIDs, label.LabelID)

	require.NoError(t, e.TrashMessage(ctx, sent.ID))
	require.NoError(t, e.UntrashMessage(ctx, sent.ID))
	assert.NotContains(t, get(sent.ID).LabelIDs, gmailmcp.LabelTrash)
	assert.NotContains(t, get(sent.ID).LabelIDs, gmailmcp.LabelInbox)
}
