package integration_test

import (
	"slices"
	"time"

	"gmailmcp.example/gmailmcp"
)

var labelChecks = []check{
	{
		name:    "labels/inbox-has-count",
		guess:   "list_labels gives INBOX with messagesTotal",
		affects: "package watch must search to notice mail, so it notices it later",
		run: func(s *session) outcome {
			if s.labels()[slices.IndexFunc(s.labels(), isInbox)].MessagesTotal > 0 {
				return held("")
			}
			if !slices.ContainsFunc(s.recentMessages(), func(m *gmailmcp.Message) bool { return slices.Contains(m.LabelIDs, gmailmcp.LabelInbox) }) {
				skip("the inbox may be empty")
			}
			return failed("it has no count")
		},
	},
	{
		name:    "labels/counts-are-fresh",
		guess:   "a label's count shows a change within five seconds",
		affects: "package watch notices mail later",
		run: func(s *session) outcome {
			id, labelID := s.mailWithFile().ID, s.label().LabelID
			count := func() int {
				time.Sleep(5 * time.Second)
				return must(s.client.LabelByName(s.ctx, s.label().Name)).MessagesTotal
			}
			succeed(s.client.UnlabelMessage(s.ctx, id, labelID))
			before := count()
			succeed(s.client.LabelMessage(s.ctx, id, labelID))
			return expect(count() == before+1, "it did not rise by one")
		},
	},
	{
		name:    "labels/untrash-leaves-inbox-off",
		guess:   "mail that is taken out of the trash does not return to the inbox",
		affects: "only the advice to add INBOX afterwards",
		run: func(s *session) outcome {
			id := s.sentDraft().mail.ID
			succeed(s.client.TrashMessage(s.ctx, id))
			succeed(s.client.UntrashMessage(s.ctx, id))
			labelIDs := must(s.getMessage(id, gmailmcp.FormatMetadataOnly)).LabelIDs
			return expect(!slices.Contains(labelIDs, gmailmcp.LabelInbox), "it is in the inbox")
		},
	},
	labelConflict("labels/conflict-by-case", "GMAILMCP-TEST"),
	labelConflict("labels/conflict-by-space", "gmailmcp test"),
	labelConflict("labels/conflict-by-slash", "gmailmcp/test"),
	labelConflict("labels/conflict-by-spaced-slash", "gmailmcp / test"),
	labelConflict("labels/system-name-is-reserved", "Inbox"),
}

// labelConflict also checks the words of the refusal.
func labelConflict(name, labelName phrase) check {
	return check{
		name:    name,
		guess:   with(`a label "%s" is refused, in known words, beside "gmailmcp-test" and the system labels`, labelName),
		affects: "EnsureLabel and LabelByName take two labels for one, or CreateLabel reports ErrOutcomeUnknown; delete the label in Gmail if it was made",
		run: func(s *session) outcome {
			s.label()
			// The client would refuse a reserved name itself, so the name is put in on the way out.
			client := s.newClient(gmailmcp.WithMiddleware(rewriteRequests("PLACEHOLDER", string(labelName))))
			_, err := client.CreateLabel(s.ctx, &gmailmcp.CreateLabelRequest{DisplayName: "PLACEHOLDER", AutoCreateParentLabels: gmailmcp.Off})
			return refusedAs(err, gmailmcp.ErrInvalidArgument)
		},
	}
}
