package gmailmcptest_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func labelsOf(box *gmailmcptest.Server, threadID string) (all [][]string) {
	for _, m := range box.Thread(threadID).Messages {
		all = append(all, append([]string{}, m.LabelIDs...))
	}
	return all
}

// Each change is made to a message, which leaves its neighbour alone, and then to the thread.
func TestLabelTrashAndSpam(t *testing.T) {
	type change func(c *gmailmcp.Client, ctx context.Context, id string) error
	labels := func(method func(*gmailmcp.Client, context.Context, string, ...string) error, label string) change {
		return func(c *gmailmcp.Client, ctx context.Context, id string) error { return method(c, ctx, id, label) }
	}
	sensitive := func(method func(*gmailmcp.Client, context.Context, string, gmailmcp.SensitiveLabel) error, label gmailmcp.SensitiveLabel) change {
		return func(c *gmailmcp.Client, ctx context.Context, id string) error { return method(c, ctx, id, label) }
	}
	type C = *gmailmcp.Client
	const social, forums, primary = gmailmcp.LabelCategorySocial, gmailmcp.LabelCategoryForums, gmailmcp.LabelCategoryPersonal
	for name, tc := range map[string]struct {
		message, thread change
		before, after   []string
	}{
		"label":           {labels(C.LabelMessage, unread), labels(C.LabelThread, unread), list(inbox), list(inbox, unread)},
		"label, category": {labels(C.LabelMessage, social), labels(C.LabelThread, social), list(forums), list(social)},
		"unlabel":         {labels(C.UnlabelMessage, trash), labels(C.UnlabelThread, trash), list(trash, unread), list(unread)},
		"unlabel, tab":    {labels(C.UnlabelMessage, social), labels(C.UnlabelThread, social), list(social), list(primary)},
		"trash":           {C.TrashMessage, C.TrashThread, list(inbox, unread), list(unread, trash)},
		"untrash":         {C.UntrashMessage, C.UntrashThread, list(unread, trash), list(unread)},
		"spam":            {C.MarkMessageSpam, C.MarkThreadSpam, list(inbox), list(spam)},
		"not spam":        {C.UnmarkMessageSpam, C.UnmarkThreadSpam, list(spam), []string{}},
		"sensitive trash": {sensitive(C.ApplySensitiveMessageLabel, trash), sensitive(C.ApplySensitiveThreadLabel, trash), list(inbox), list(trash)},
		"sensitive spam":  {sensitive(C.ApplySensitiveMessageLabel, spam), sensitive(C.ApplySensitiveThreadLabel, spam), list(inbox), list(spam)},
	} {
		t.Run(name, func(t *testing.T) {
			box, c := open(t)
			box.AddMessage(gmailmcp.Message{ID: "m", ThreadID: "t", LabelIDs: tc.before})
			box.AddMessage(gmailmcp.Message{ThreadID: "t", LabelIDs: tc.before})
			require.NoError(t, tc.message(c, t.Context(), "m"))
			assert.Equal(t, [][]string{tc.after, tc.before}, labelsOf(box, "t"))
			require.NoError(t, tc.thread(c, t.Context(), "t"))
			assert.Equal(t, [][]string{tc.after, tc.after}, labelsOf(box, "t"))
		})
	}
}

func TestAThreadsLabelLandsOnLaterMessages(t *testing.T) {
	box, c := open(t)
	work := box.AddLabel("Work")
	box.AddMessage(gmailmcp.Message{ThreadID: "t"})
	require.NoError(t, c.LabelThread(t.Context(), "t", work))
	assert.Contains(t, box.AddMessage(gmailmcp.Message{ThreadID: "t"}).LabelIDs, work)
}

func TestUpdateMessageLabelsIsAtomicAndNeverShowsSpam(t *testing.T) {
	box, c := open(t)
	box.AddMessage(gmailmcp.Message{ID: "m", LabelIDs: list(spam, unread)})
	req := &gmailmcp.UpdateMessageLabelsRequest{MessageID: "m", AddLabelIDs: list(gmailmcp.LabelStarred), RemoveLabelIDs: list(unread, "Label_0")}
	require.Error(t, errOf(c.UpdateMessageLabels(t.Context(), req)))
	assert.Equal(t, [][]string{{spam, unread}}, labelsOf(box, "m"))

	req.RemoveLabelIDs = list(unread)
	assert.Equal(t, &gmailmcp.UpdateMessageLabelsResponse{MessageID: "m", LabelIDs: req.AddLabelIDs}, must(c.UpdateMessageLabels(t.Context(), req)))
}

func TestLabelDefinitions(t *testing.T) {
	box, c := open(t)
	ctx := t.Context()
	made := must(c.CreateLabel(ctx, &gmailmcp.CreateLabelRequest{DisplayName: "A/B", ColorPreset: gmailmcp.ColorTeal}))
	assert.ErrorIs(t, errOf(c.CreateLabel(ctx, &gmailmcp.CreateLabelRequest{DisplayName: "a"})), gmailmcp.ErrInvalidArgument)
	assert.ErrorIs(t, errOf(c.UpdateLabel(ctx, &gmailmcp.UpdateLabelRequest{LabelID: made.LabelID, DisplayName: "a"})), gmailmcp.ErrInvalidArgument)
	must(c.UpdateLabel(ctx, &gmailmcp.UpdateLabelRequest{LabelID: made.LabelID, DisplayName: "C", LabelListVisibility: gmailmcp.LabelListHide}))

	box.AddMessage(gmailmcp.Message{ThreadID: "t", LabelIDs: list(made.LabelID, unread)})
	box.AddMessage(gmailmcp.Message{ThreadID: "t", LabelIDs: list(made.LabelID, unread)})
	box.AddMessage(gmailmcp.Message{LabelIDs: list(made.LabelID)})
	assert.Equal(t, &gmailmcp.Label{
		LabelID: made.LabelID, Name: "C", LabelType: gmailmcp.LabelTypeUser, ColorPreset: gmailmcp.ColorTeal,
		LabelListVisibility: gmailmcp.LabelListHide, MessageListVisibility: gmailmcp.MessageListShow,
		MessagesTotal: 3, MessagesUnread: 2, ThreadsTotal: 2, ThreadsUnread: 1,
	}, must(c.LabelByName(ctx, "C")))
}

func TestFiltersAreListedAndActOnIncomingMail(t *testing.T) {
	box, c := open(t)
	archive := gmailmcp.FilterAction{AddLabelIDs: list(gmailmcp.LabelStarred), RemoveLabelIDs: list(inbox)}
	var made, listed []*gmailmcp.Filter
	for _, criteria := range []gmailmcp.FilterCriteria{
		{From: "Ann Lee", ContainWords: list("absent", "q3"), DoesNotContainWords: list("draft"), HasAttachment: true},
		{Query: "subject:huge", Size: 100, SizeComparison: gmailmcp.SizeLarger},
	} {
		made = append(made, must(c.CreateFilter(t.Context(), &gmailmcp.CreateFilterRequest{Criteria: criteria, Action: archive})))
		assert.Equal(t, criteria, made[len(made)-1].Criteria)
	}
	for f, err := range c.Filters(t.Context(), &gmailmcp.ListFiltersRequest{PageSize: 1}) {
		listed = append(listed, must(f, err))
	}
	assert.Equal(t, made, listed)

	assert.Equal(t, list(unread, gmailmcp.LabelStarred), box.AddMessage(fullMessage(), pdf).LabelIDs)
	assert.Equal(t, list(unread, gmailmcp.LabelStarred), box.AddMessage(gmailmcp.Message{Subject: "huge", SizeEstimate: 101}).LabelIDs)
	assert.Equal(t, list(inbox, unread), box.AddMessage(gmailmcp.Message{Subject: "huge"}).LabelIDs)
}

func TestADraftIsMadeChangedAndSent(t *testing.T) {
	box, c := open(t)
	ctx := t.Context()
	box.AddMessage(fullMessage())
	draft := must(c.CreateDraft(ctx, &gmailmcp.CreateDraftRequest{ReplyToMessageID: "m", To: list(ann), Body: "Thanks", HTMLBody: "<p>Thanks", Attachments: []gmailmcp.Attachment{pdf}}))
	assert.Equal(t, list("m", ""), list(draft.ThreadID, draft.Subject), "only ids come back")
	assert.Equal(t, "It's PO-7731, 请审阅\n\nThanks", box.Drafts()[0].PlaintextBody)
	assert.Equal(t, []gmailmcp.Attachment{pdf}, box.Attachments(draft.ID))

	updated := must(c.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: draft.ID, Cc: list(bo), Body: "New", DropAttachments: true}))
	got := box.Drafts()[0]
	assert.Equal(t, list(draft.ID, "m", ann, bo, "Re: Q3 report", "New", ""), list(got.ID, got.ThreadID, got.ToRecipients[0], got.CcRecipients[0], got.Subject, got.PlaintextBody, got.HTMLBody))
	assert.NotEqual(t, draft.MessageID, updated.MessageID)
	assert.Empty(t, box.Attachments(draft.ID))

	moved := must(c.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: draft.ID, Subject: "Other", Attachments: []gmailmcp.Attachment{pdf}}))
	assert.NotEqual(t, "m", moved.ThreadID)

	sent := must(c.SendMessage(ctx, &gmailmcp.SendMessageRequest{DraftID: draft.ID}))
	assert.Equal(t, list(gmailmcp.LabelSent), sent.LabelIDs)
	assert.Equal(t, "New", box.Sent()[0].PlaintextBody)
	assert.Len(t, box.Attachments(sent.ID), 1)
	assert.Empty(t, box.Drafts())
}

func TestTrashingItsMessageDiscardsADraft(t *testing.T) {
	box, c := open(t)
	draft := box.AddDraft(gmailmcp.Draft{ToRecipients: list(bo)})
	require.NoError(t, c.TrashMessage(t.Context(), draft.MessageID))
	assert.ErrorIs(t, errOf(c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{DraftID: draft.ID})), gmailmcp.ErrNotFound)
	assert.Empty(t, box.Drafts())
	assert.Empty(t, must(c.ListDrafts(t.Context(), nil)).Drafts)
}

func TestSentMailShowsUpInItsThread(t *testing.T) {
	box, c := open(t)
	ctx := t.Context()
	box.AddMessage(fullMessage(), pdf)
	first := must(c.Reply(ctx, &gmailmcp.ReplyRequest{MessageID: "m", Body: "a"}))
	must(c.Reply(ctx, &gmailmcp.ReplyRequest{MessageID: "m", Body: "b", ReplyAll: true}))
	must(c.Reply(ctx, &gmailmcp.ReplyRequest{MessageID: first.ID, Body: "c"}))
	must(c.SendMessage(ctx, &gmailmcp.SendMessageRequest{ReplyThreadID: "m", To: list(bo)}))
	must(c.SendMessage(ctx, &gmailmcp.SendMessageRequest{ReplyToMessageID: "m", To: list(bo)}))
	forward := must(c.Forward(ctx, &gmailmcp.ForwardRequest{MessageID: "m", To: list(bo), ForwardText: "FYI", Attachments: []gmailmcp.Attachment{pdf}}))

	var got [][]string
	for _, m := range box.Thread("m").Messages[1:] {
		got = append(got, append(append(list(m.Subject), m.ToRecipients...), m.CcRecipients...))
	}
	const re = "Re: Q3 report"
	assert.Equal(t, [][]string{{re, ann}, {re, ann, bo}, {re, ann}, {re, bo}, {re, bo}, {"Fwd: Q3 report", bo}}, got)
	assert.Equal(t, box.Thread("m").Messages[1:], box.Sent())
	assert.Len(t, box.Attachments(forward.ID), 2)
	assert.Regexp(t, `(?s)^FYI.*PO-7731`, box.Sent()[5].PlaintextBody)
}

func TestOnlyInlineImagesSurvive(t *testing.T) {
	box, c := open(t)
	must(c.SendMessage(t.Context(), &gmailmcp.SendMessageRequest{To: list(me), HTMLBody: `<img src="https://x.example/a"><img src="cid:att0">Hi`, IncludeSignature: true,
		Attachments: []gmailmcp.Attachment{{Content: []byte("x"), Inline: true}}}))
	sent := box.Sent()[0]
	assert.Regexp(t, `^<img src="cid:att0">Hi<br>-- `, sent.HTMLBody)
	assert.Equal(t, "Hi\n\n-- \n"+me, sent.PlaintextBody)
	assert.Contains(t, sent.LabelIDs, inbox, "it was addressed to the account")
}

func TestWhatATestHoldsIsItsOwn(t *testing.T) {
	box, _ := open(t)
	given := fullMessage()
	box.AddMessage(given).ToRecipients[0] = "x"
	given.ToRecipients[0] = "y"
	box.Thread("m").Messages[0].ToRecipients[0] = "z"
	assert.Equal(t, list(me), box.Thread("m").Messages[0].ToRecipients)
}

func TestQuotingKeepsBothMails(t *testing.T) {
	box, c := open(t)
	box.AddMessage(gmailmcp.Message{ID: "m", HTMLBody: "<p>Old", Attachments: []gmailmcp.AttachmentMetadata{{Filename: "seeded.txt"}}}, pdf)
	must(c.CreateDraft(t.Context(), &gmailmcp.CreateDraftRequest{ReplyToMessageID: "m", HTMLBody: "<p>New"}))
	assert.Equal(t, list("Old\n\nNew", "<p>Old<br><p>New"), list(box.Drafts()[0].PlaintextBody, box.Drafts()[0].HTMLBody))

	must(c.Forward(t.Context(), &gmailmcp.ForwardRequest{MessageID: "m", To: list(bo)}))
	sent := box.Sent()[0]
	assert.Contains(t, sent.HTMLBody, "<p>Old")
	assert.Equal(t, list("seeded.txt", pdf.Filename), list(sent.Attachments[0].Filename, sent.Attachments[1].Filename))
}
