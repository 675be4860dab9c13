package gmailmcp_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

var simulationSeed = flag.Uint64("seed", 1, "the seed of TestSimulation")

// A ledger compares what callers were told about their writes with what happened.
type ledger struct {
	mu       sync.Mutex
	outcomes map[string]error
	happened map[string]int
}

func newLedger() *ledger { return &ledger{outcomes: map[string]error{}, happened: map[string]int{}} }

func (l *ledger) told(write string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outcomes[write] = err
}

// check returns how many writes met each fate.
func (l *ledger) check(t *testing.T) map[string]int {
	t.Helper()
	fates := map[string]int{}
	for write, err := range l.outcomes {
		switch n := l.happened[write]; {
		case err == nil:
			assert.Equal(t, 1, n, "%s succeeded", write)
			fates["succeeded"]++
		case errors.Is(err, gmailmcp.ErrOutcomeUnknown):
			assert.LessOrEqual(t, n, 1, "%s: %v", write, err)
			fates[fmt.Sprint("unknown, happened ", n)]++
		default:
			assert.Zero(t, n, "%s: %v", write, err)
			fates["failed"]++
		}
	}
	return fates
}

type simulation struct {
	*ledger
	box     *gmailmcptest.Server
	client  *gmailmcp.Client
	threads []string // what a loop over label:fixed must yield
	draft   string   // has a file
	loops   struct{ whole, stopped int }
}

var simulatedFaults = []gmailmcptest.Fault{
	gmailmcptest.CutConnection(), gmailmcptest.LostReply(), gmailmcptest.HalfReply(), gmailmcptest.RateLimited(), gmailmcptest.DailyQuota(),
	gmailmcptest.ErrorPage(502), gmailmcptest.ErrorPage(503).AfterRunning(), gmailmcptest.Stall(), gmailmcptest.Stall().AfterRunning(),
	gmailmcptest.ErrorPage(429).AfterRunning(), gmailmcptest.ErrorPage(403).AfterRunning(),
	gmailmcptest.ToolError(200, "Something went wrong. Please try again.").AfterRunning(),
	gmailmcptest.ToolError(200, "Interner Fehler.").AfterRunning(),
	gmailmcptest.ToolError(429, "Too many concurrent requests for user"),
}

// TestSimulation makes 10,000 mixed calls from 64 goroutines. The seed fixes
// each goroutine's choices, though not how they interleave. The bubble fails if
// a goroutine is left.
func TestSimulation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, calls = 64, 10_000
		s := &simulation{ledger: newLedger(), box: gmailmcptest.NewServer()}
		fixed := []string{s.box.AddLabel("fixed")}
		for range 7 {
			s.threads = slices.Insert(s.threads, 0, s.box.AddMessage(gmailmcp.Message{LabelIDs: fixed, Date: time.Now().Add(time.Hour * 1e5)}).ID)
		}
		s.draft = s.box.AddDraft(gmailmcp.Draft{}, contract).ID
		s.box.SetLatency(50 * time.Millisecond)
		s.box.RequireApproval("reply", "create_draft", "get_message")
		s.client = clientOf(t, s.box, gmailmcp.WithLimiter(gmailmcp.NewLimiter(200_000)), gmailmcp.WithRetry(gmailmcp.RetryPolicy{MaxAttempts: 4}),
			gmailmcp.WithApprover(func(_ context.Context, a *gmailmcp.Approval) (gmailmcp.Choice, error) {
				if a.Tool == "reply" {
					return "", gmailmcp.ErrApprovalRequired
				}
				return gmailmcp.AllowOnce, nil
			}))

		var wg sync.WaitGroup
		for worker := range workers {
			wg.Go(func() {
				random := rand.New(rand.NewPCG(*simulationSeed, uint64(worker)))
				for i := worker; i < calls; i += workers {
					s.step(t, random, fmt.Sprint("write ", i))
				}
			})
		}
		wg.Wait()

		for _, m := range s.box.Sent() {
			s.happened[m.PlaintextBody]++
		}
		for _, d := range s.box.Drafts() {
			s.happened[d.Subject]++
		}
		fates := s.check(t)
		t.Logf("%d requests; writes: %v; loops: %+v", len(s.box.Calls()), fates, s.loops)
		assert.Len(t, fates, 4, "every fate was met")
		assert.Positive(t, min(s.loops.whole, s.loops.stopped))
	})
}

func (s *simulation) step(t *testing.T, random *rand.Rand, name string) {
	if random.IntN(2) == 0 {
		s.box.FailNext("", simulatedFaults[random.IntN(len(simulatedFaults))])
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if random.IntN(8) == 0 {
		defer time.AfterFunc(time.Duration(random.IntN(150))*time.Millisecond, cancel).Stop()
	}
	c := s.client
	switch random.IntN(11) {
	case 0, 1, 2:
		s.told(name, errOf(c.SendMessage(ctx, &gmailmcp.SendMessageRequest{To: hello.To, Body: name})))
	case 3, 4:
		s.told(name, c.CallTool(ctx, "create_draft", map[string]string{"subject": name}, nil))
	case 5, 6:
		reply := &gmailmcp.ReplyRequest{MessageID: addThread(s.box, 1), Body: name}
		err := errOf(c.Reply(ctx, reply))
		if errors.Is(err, gmailmcp.ErrApprovalRequired) {
			choice := []gmailmcp.Choice{gmailmcp.AllowOnce, gmailmcp.AllowOnce, gmailmcp.DenyOnce}[random.IntN(3)]
			err = errOf(c.Reply(gmailmcp.ContextWithAnswer(ctx, parked(t, err), choice), reply))
		}
		s.told(name, err)
	case 7, 8:
		id := addThread(s.box, 1)
		s.told(name, c.TrashThread(ctx, id))
		s.mu.Lock()
		defer s.mu.Unlock()
		if slices.Contains(s.box.Thread(id).Messages[0].LabelIDs, gmailmcp.LabelTrash) {
			s.happened[name]++
		}
	case 9:
		s.addFile(ctx, t)
	default:
		s.loop(ctx, t, random)
	}
}

// addFile checks that no fault lets an update through that would delete a file.
func (s *simulation) addFile(ctx context.Context, t *testing.T) {
	assert.Error(t, errOf(s.client.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: s.draft, Attachments: []gmailmcp.Attachment{note}})))
	assert.Equal(t, []gmailmcp.Attachment{contract}, s.box.Attachments(s.draft))
}

// loop checks that a loop yields every thread in order, or a start of them and then an error.
func (s *simulation) loop(ctx context.Context, t *testing.T, random *rand.Rand) {
	threads := s.client.Threads(ctx, &gmailmcp.SearchThreadsRequest{Query: "label:fixed", PageSize: 2})
	if random.IntN(2) == 0 {
		threads = s.client.FetchThreads(ctx, &gmailmcp.FetchThreadsRequest{Query: "label:fixed", Concurrency: 3})
	}
	got, stopped := []string{}, false
	for thread, err := range threads {
		require.False(t, stopped, "an error beside nil is the last thing yielded")
		if stopped = thread == nil; stopped {
			require.Error(t, err)
		} else {
			got = append(got, thread.ID)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if stopped {
		s.loops.stopped++
		assert.Equal(t, s.threads[:len(got)], got)
	} else {
		s.loops.whole++
		assert.Equal(t, s.threads, got)
	}
}
