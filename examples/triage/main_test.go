package main

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/exampletest"
)

func TestAPlanChangesNothing(t *testing.T) {
	_, client := exampletest.Open(t, gmailmcp.WithReadOnly())
	var out strings.Builder
	require.NoError(t, run(t.Context(), client, &out, false))
	assert.Equal(t, `Invoice 1042: label Finance/Invoices, archive, draft a reply: true
Invoice 77, second notice: label Finance/Invoices, archive, draft a reply: true
Nothing was changed. Add -apply to do this.
`, out.String())
}

func TestLateMailStaysAndASecondRunDraftsNothing(t *testing.T) {
	var arrive func()
	box, client := exampletest.Open(t, gmailmcp.WithApprover(func(context.Context, *gmailmcp.Approval) (gmailmcp.Choice, error) {
		arrive() // The label is made after all the reading and before any other change.
		return gmailmcp.AllowOnce, nil
	}))
	box.RequireApproval("create_label")
	thread := box.AddMessage(gmailmcp.Message{Sender: "a@example.com", Subject: "Invoice 5"}).ThreadID
	arrive = func() {
		box.AddMessage(gmailmcp.Message{ThreadID: thread, Sender: "a@example.com", Subject: "Re: Invoice 5"})
	}

	require.NoError(t, run(t.Context(), client, io.Discard, true))
	messages := box.Thread(thread).Messages
	assert.Equal(t, []string{gmailmcp.LabelUnread, box.AddLabel(labelName)}, messages[0].LabelIDs)
	assert.Equal(t, []string{gmailmcp.LabelInbox, gmailmcp.LabelUnread}, messages[1].LabelIDs)
	assert.Len(t, box.Calls("create_draft"), 3)

	var out strings.Builder
	require.NoError(t, run(t.Context(), client, &out, true))
	assert.Equal(t, "Re: Invoice 5: label Finance/Invoices, archive, draft a reply: false\n", out.String())
	assert.Len(t, box.Calls("create_draft"), 3)
}

func TestOneBadThreadDoesNotHoldUpTheRest(t *testing.T) {
	box, client := exampletest.Open(t)
	box.AddMessage(gmailmcp.Message{Sender: "MAILER-DAEMON", Subject: "Invoice bounced"})
	var out strings.Builder
	require.NoError(t, run(t.Context(), client, &out, true))
	assert.Contains(t, out.String(), "left alone: ")
	assert.Len(t, box.Calls("update_message_labels"), 2)
	assert.Len(t, box.Calls("list_labels"), 1)
}
