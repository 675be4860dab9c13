package integration_test

import (
	"bytes"
	"errors"
	"slices"

	"gmailmcp.example/gmailmcp"
)

var approvalChecks = []check{
	{
		name:    "approval/trash-asks-once",
		guess:   "trashing asks, with only ALLOW_ONCE and DENY_ONCE",
		affects: "the docs and gmailmcptest are wrong that an unattended job cannot trash",
		run: func(s *session) outcome {
			q := s.discardedDraft().question
			if q == nil {
				return failed("it did not ask")
			}
			onlyOnce := len(q.Options) == 2 && q.offers(gmailmcp.AllowOnce) && q.offers(gmailmcp.DenyOnce)
			return expect(onlyOnce, "it offers "+choicesOf(q))
		},
	},
	{
		name:    "approval/answer-works-once",
		guess:   "an answer that was used is refused in known words, or brings a new question",
		affects: "two processes that answer one stored Approval both run its call, or get an error that is not ErrApprovalStale",
		run: func(s *session) outcome {
			draft := s.discardedDraft()
			if draft.question == nil {
				skip("trashing does not ask")
			}
			ctx := gmailmcp.ContextWithAnswer(s.ctx, draft.question.Approval, draft.question.answer)
			err := s.newClient(gmailmcp.WithApprover(nil)).TrashMessage(ctx, draft.messageID)
			if errors.Is(err, gmailmcp.ErrApprovalRequired) {
				return held("it asks again")
			}
			return refusedAs(err, gmailmcp.ErrApprovalStale)
		},
	},
	{
		name:    "approval/drafts-do-not-ask",
		guess:   "writing a draft asks nobody",
		affects: `an unattended job that drafts needs an "always" first`,
		run: func(s *session) outcome {
			s.plainDraft()
			return expect(s.log.lastQuestion("create_draft") == nil, "it asked")
		},
	},
	offersAlways("approval/reads-offer-always", "search_threads", "get_thread", "get_message"),
	offersAlways("approval/sends-offer-always", "send_message", "reply", "forward"),
	{
		name:    "approval/always-is-remembered",
		guess:   "after ALLOW_TOOL_ALWAYS, the tool asks no more",
		affects: "no job can run unattended",
		run: func(s *session) outcome {
			allowed := map[string]bool{}
			for _, q := range s.log.questions {
				if allowed[q.Tool] {
					return failed("a tool asked again")
				}
				if q.answer == gmailmcp.AllowToolAlways {
					allowed[q.Tool] = true
				}
			}
			if !allowed["search_threads"] { // It is the one that is sure to have been called again.
				skip(`no search was answered with "always" for the tool`)
			}
			return held("")
		},
	},
	{
		name:    "approval/form",
		guess:   "a question has a title, and titled choices that include ALLOW_ONCE and DENY_ONCE",
		affects: "an Approver shows an empty question, or gives an answer that is not on offer",
		run: func(s *session) outcome {
			if len(s.log.questions) == 0 {
				skip("nothing asked")
			}
			for _, q := range s.log.questions {
				if q.Question == "" || slices.ContainsFunc(q.Options, func(o gmailmcp.ApprovalOption) bool { return o.Title == "" }) {
					return failed("a title is missing")
				}
				if !q.offers(gmailmcp.AllowOnce) || !q.offers(gmailmcp.DenyOnce) {
					return failed("a question offers " + choicesOf(q))
				}
			}
			if slices.ContainsFunc(s.log.replies, func(r reply) bool { return bytes.Contains(r.body, []byte("inputRequiredResult")) }) {
				return held("wrapped in inputRequiredResult")
			}
			return held("as input_required")
		},
	},
	outOfReach("approval/filter-asks", "no tool deletes a filter"),
}

func offersAlways(name phrase, tools ...string) check {
	return check{
		name:    name,
		guess:   "if these tools ask, they offer ALLOW_TOOL_ALWAYS",
		affects: "a job that uses them cannot run unattended without an administrator",
		run: func(s *session) outcome {
			q := s.log.lastQuestion(tools...)
			if q == nil {
				skip("they did not ask")
			}
			return expect(q.offers(gmailmcp.AllowToolAlways), "they offer "+choicesOf(q))
		},
	}
}

// choicesOf names the known choices, and only counts the others.
func choicesOf(q *question) phrase {
	var names []phrase
	for _, known := range []gmailmcp.Choice{
		gmailmcp.AllowOnce, gmailmcp.DenyOnce, gmailmcp.AllowToolAlways,
		gmailmcp.AllowResourceAlways, gmailmcp.AllowAudienceAlways, gmailmcp.AllowOwnerAlways,
	} {
		if q.offers(known) {
			names = append(names, phrase(known))
		}
	}
	return join(names, " ") + with(" and %d unknown choices", len(q.Options)-len(names))
}
