package integration_test

import (
	"errors"
	"net/http"
	"slices"

	"gmailmcp.example/gmailmcp"
)

const (
	unknownID = "1000000000000000"

	// Only the sentences in internal/fault/words.go prove that a write did not run.
	needlessDoubt phrase = "such a refusal has the wrong kind, or is ErrOutcomeUnknown; add its words to internal/fault/words.go"
)

var refusalChecks = []check{
	refusal("bad-token", "Request had invalid authentication credentials", gmailmcp.ErrUnauthenticated, func(s *session) error {
		_, err := s.newClient(gmailmcp.WithMiddleware(spoilToken)).ListLabels(s.ctx)
		return err
	}),
	refusal("unknown-argument", "Invalid JSON payload", gmailmcp.ErrInvalidArgument, func(s *session) error {
		return s.client.CallTool(s.ctx, "list_labels", map[string]int{"unknown": 1}, nil)
	}),
	refusal("invalid-id", "Invalid id", gmailmcp.ErrInvalidArgument, func(s *session) error {
		_, err := s.getMessage(s.plainDraft().ID, gmailmcp.FormatMetadataOnly)
		return err
	}),
	refusal("invalid-page-token", "Invalid pageToken", gmailmcp.ErrInvalidArgument, func(s *session) error {
		_, err := s.client.SearchThreads(s.ctx, &gmailmcp.SearchThreadsRequest{PageToken: "no token"})
		return err
	}),
	refusal("not-found-read", "Requested entity was not found", gmailmcp.ErrNotFound, func(s *session) error {
		_, err := s.getMessage(unknownID, gmailmcp.FormatMetadataOnly)
		return err
	}),
	refusal("not-found-write", "Requested entity was not found", gmailmcp.ErrNotFound, func(s *session) error {
		return s.client.LabelMessage(s.ctx, unknownID, s.label().LabelID)
	}),
	refusal("invalid-label", "Invalid label", gmailmcp.ErrInvalidArgument, func(s *session) error {
		return s.client.LabelMessage(s.ctx, s.mailWithFile().ID, "Label_999999999")
	}),
	refusal("raw-with-files", "RAW format is not supported", gmailmcp.ErrInvalidArgument, func(s *session) error {
		_, err := s.getMessage(s.mailWithFile().ID, gmailmcp.FormatRaw)
		return err
	}),
	refusal("no-recipient", "At least one recipient", gmailmcp.ErrInvalidArgument, func(s *session) error {
		s.allowWrites()
		draft, err := s.client.CreateDraft(s.ctx, &gmailmcp.CreateDraftRequest{Subject: s.subject()})
		if err != nil {
			return err
		}
		s.draftsToTrash = append(s.draftsToTrash, draft.ID)
		return s.sendInVain(draft.ID)
	}),
	{
		name:    "refusal/sent-draft",
		guess:   `sending a draft again is refused, with "Message not a draft" or as not found`,
		affects: "if it succeeded, package outbox can send a mail twice after a crash; otherwise " + needlessDoubt,
		run: func(s *session) outcome {
			return refusedAs(s.sendInVain(s.sentDraft().id), gmailmcp.ErrInvalidArgument, gmailmcp.ErrNotFound)
		},
	},
	{
		name:    "refusal/discarded-draft",
		guess:   "sending a draft that is in the trash is refused",
		affects: "if it succeeded, package outbox can send a draft that the user discarded; otherwise " + needlessDoubt,
		run: func(s *session) outcome {
			return refusedAs(s.sendInVain(s.discardedDraft().id), gmailmcp.ErrInvalidArgument, gmailmcp.ErrNotFound)
		},
	},
	outOfReach("refusal/quota-and-rate", "it would spend the quota"),
	outOfReach("refusal/administrator", "it needs an administrator's policy"),
	outOfReach("refusal/scope-and-permission", "it needs another sign-in"),
	outOfReach("refusal/service-or-mailbox-disabled", "it needs another project or account"),
	outOfReach("refusal/declined", "this client never sends a denial"),
	outOfReach("refusal/cannot-ask", "this client can always be asked"),
	outOfReach("refusal/invalid-address-or-filter", "if it were accepted, it could mail a stranger or leave a filter"),
}

func refusal(name, words phrase, kind error, provoke func(*session) error) check {
	return check{
		name:    "refusal/" + name,
		guess:   with(`it is refused in a way that the client knows, such as "%s"`, words),
		affects: needlessDoubt,
		run:     func(s *session) outcome { return refusedAs(provoke(s), kind) },
	}
}

// outOfReach keeps a guess in the report although no safe call can test it.
func outOfReach(name, why phrase) check {
	return check{name: name, run: func(*session) outcome { return outcome{status: skipped, seen: "never tried: " + why} }}
}

// refusedAs holds if the client knows that the call did not run, and why.
func refusedAs(err error, kinds ...error) outcome {
	hasKind := slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
	if hasKind && !errors.Is(err, gmailmcp.ErrOutcomeUnknown) && reachedEndpoint(err) {
		return held(describe(err))
	}
	return surprise(err)
}

// surprise blames the guess for the result of a call, unless the call never got its answer.
func surprise(err error) outcome {
	if err != nil && (!reachedEndpoint(err) || isObstacle(err)) {
		succeed(err)
	}
	return failed(describe(err))
}

func reachedEndpoint(err error) bool {
	e, ok := errors.AsType[*gmailmcp.Error](err)
	return ok && e.HTTPStatus != 0
}

// isObstacle is true of failures that any call can meet.
func isObstacle(err error) bool {
	if e, ok := errors.AsType[*gmailmcp.Error](err); ok && e.HTTPStatus >= http.StatusInternalServerError {
		return true
	}
	kinds := []error{gmailmcp.ErrRateLimited, gmailmcp.ErrDailyQuota, gmailmcp.ErrDenied, gmailmcp.ErrPolicyBlocked, gmailmcp.ErrApprovalRequired}
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// sendInVain sends a draft that the endpoint should refuse.
func (s *session) sendInVain(draftID string) error {
	sent, err := s.sendUnread(s.newClient(), draftID)
	if err == nil {
		s.trashLater(sent, nil)
	}
	return err
}

func spoilToken(next http.RoundTripper) http.RoundTripper {
	return roundTripFunc(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer invalid")
		return next.RoundTrip(r)
	})
}
