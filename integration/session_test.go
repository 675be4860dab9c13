package integration_test

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
)

// maxRequests stops a client whose search never ends.
const maxRequests = 500

// An endpoint is what the checks run on.
type endpoint struct {
	options  []option.ClientOption
	approver gmailmcp.Approver
	// rest reaches Gmail's REST API as the same user.
	rest *http.Client
	// account is the mailbox's own address, and empty unless writes are wanted.
	account string
}

// A session is one run of the checks.
type session struct {
	endpoint
	ctx context.Context
	tb  testing.TB

	client  *gmailmcp.Client
	clients []*gmailmcp.Client
	limiter gmailmcp.Limiter
	log     *exchangeLog
	// nonce is in the subject of all that the run writes.
	nonce string

	fixtures       map[string]func() any
	draftsToTrash  []string
	threadsToTrash []string
}

func newSession(ctx context.Context, tb testing.TB, e endpoint) *session {
	s := &session{
		endpoint: e, ctx: ctx, tb: tb,
		limiter:  gmailmcp.NewLimiter(12_000), // of 15,000, which leaves room for the user's other programs
		log:      new(exchangeLog),
		nonce:    rand.Text(),
		fixtures: map[string]func() any{},
	}
	s.client = s.newClient(gmailmcp.WithRecipients(s.isAccount))
	return s
}

// newClient returns a client that shares only its pacing with the others, as in another process.
func (s *session) newClient(extra ...option.ClientOption) *gmailmcp.Client {
	own := []option.ClientOption{
		gmailmcp.WithApplication("gmailmcp checks", "1"),
		gmailmcp.WithApprover(s.log.recordQuestions(s.approver)),
		gmailmcp.WithMiddleware(s.log.recordReplies),
		gmailmcp.WithRetry(gmailmcp.RetryPolicy{MaxAttempts: 2}),
		gmailmcp.WithLimiter(s.limiter),
		gmailmcp.WithDailyBudget(maxRequests),
	}
	if s.account == "" {
		own = append(own, gmailmcp.WithReadOnly())
	}
	client, err := gmailmcp.NewClient(s.ctx, slices.Concat(own, s.options, extra)...)
	require.NoError(s.tb, err)
	s.clients = append(s.clients, client)
	return client
}

func (s *session) usage() gmailmcp.Usage {
	var total gmailmcp.Usage
	for _, client := range s.clients {
		usage := client.Usage()
		total.Calls += usage.Calls
		total.Units += usage.Units
		total.DailyRequests += usage.DailyRequests
	}
	return total
}

// cleanUp trashes what the run wrote, and returns how much it could not.
func (s *session) cleanUp() (leftBehind int) {
	for _, id := range s.draftsToTrash {
		if s.trashDraft(id) != nil {
			leftBehind++
		}
	}
	slices.Sort(s.threadsToTrash)
	for _, id := range slices.Compact(s.threadsToTrash) {
		if s.client.TrashThread(s.ctx, id) != nil {
			leftBehind++
		}
	}
	return leftBehind
}

// trashDraft leaves alone a draft that has been sent or discarded.
func (s *session) trashDraft(id string) error {
	draft, err := s.getDraft(id, gmailmcp.FormatMetadataOnly)
	if errors.Is(err, gmailmcp.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if slices.Contains(draft.LabelIDs, gmailmcp.LabelSent) || slices.Contains(draft.LabelIDs, gmailmcp.LabelTrash) {
		return nil
	}
	return s.client.TrashMessage(s.ctx, draft.MessageID)
}

func (s *session) getDraft(id string, format gmailmcp.MessageFormat) (*gmailmcp.Draft, error) {
	return s.client.GetDraft(s.ctx, &gmailmcp.GetDraftRequest{DraftID: id, MessageFormat: format})
}

func (s *session) getMessage(id string, format gmailmcp.MessageFormat) (*gmailmcp.Message, error) {
	return s.client.GetMessage(s.ctx, &gmailmcp.GetMessageRequest{MessageID: id, MessageFormat: format})
}

func (s *session) getThread(id string, format gmailmcp.MessageFormat) *gmailmcp.Thread {
	return must(s.client.GetThread(s.ctx, &gmailmcp.GetThreadRequest{ThreadID: id, MessageFormat: format}))
}

func (s *session) search(req gmailmcp.SearchThreadsRequest) *gmailmcp.SearchThreadsResponse {
	return must(s.client.SearchThreads(s.ctx, &req))
}
