package watch

import (
	"context"
	"flag"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
	"gmailmcp.example/gmailmcp/store"
)

var killMails = flag.Int("mails", 20, "how many mails arrive in the test with real kills")

// A child process gets its job from these variables.
const (
	storeVar    = "WATCHTEST_STORE"
	endpointVar = "WATCHTEST_ENDPOINT"
)

// Two replicas are each killed with SIGKILL, again and again, while mail arrives.
// Their handler tells the test of each message, and then archives it.
func TestKilledWatchersMissNothingAndRepeatOnlyTheMessageInHand(t *testing.T) {
	if dir, isChild := os.LookupEnv(storeVar); isChild {
		watchUntilKilled(t, dir, os.Getenv(endpointVar))
		return
	}
	mails := *killMails
	box := gmailmcptest.NewServer()
	defer box.Close()
	var want []string
	addMail := func() {
		m := gmailmcp.Message{Sender: "ann@example.org"}
		if len(want)%4 == 1 {
			m.ThreadID = want[0]
		}
		want = append(want, box.AddMessage(m).ID)
	}
	for range mails / 2 {
		addMail()
	}

	seen := &sightings{}
	ctx, finish := context.WithTimeout(t.Context(), 3*time.Minute)
	defer finish()
	dir := t.TempDir()
	var replicas sync.WaitGroup
	for seed := range uint64(2) {
		replicas.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for ctx.Err() == nil {
				runAndKill(ctx, t, box, dir, seen, random)
			}
		})
	}
	for ; ctx.Err() == nil && len(seen.distinct()) < mails; time.Sleep(10 * time.Millisecond) {
		if len(want) < mails && len(seen.distinct()) > len(want)-mails/4 {
			addMail()
		}
	}
	finish()
	replicas.Wait()

	assert.ElementsMatch(t, want, seen.distinct(), "a repeat can only follow its first sighting directly")
	repeats := len(seen.ids) - len(seen.distinct())
	assert.LessOrEqual(t, repeats, seen.kills)
	assert.GreaterOrEqual(t, seen.kills, mails/20)
	t.Logf("%d kills, %d repeats", seen.kills, repeats)
}

// sightings are the messages that the handlers got, in order.
type sightings struct {
	mu    sync.Mutex
	ids   []string
	kills int
}

// distinct leaves out a message that came again with no other between.
func (s *sightings) distinct() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Compact(slices.Clone(s.ids))
}

// runAndKill starts a child, and kills it after some requests.
func runAndKill(ctx context.Context, t *testing.T, box *gmailmcptest.Server, dir string, seen *sightings, random *rand.Rand) {
	ctx, kill := context.WithCancel(ctx) // exec ends the process with SIGKILL.
	defer kill()
	var requestsLeft atomic.Int64
	requestsLeft.Store(1 + random.Int64N(30))
	delay := time.Duration(random.Int64N(int64(3 * time.Millisecond)))

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requestsLeft.Add(-1) == 0 {
			time.AfterFunc(delay, kill)
		}
		id, isSighting := strings.CutPrefix(r.URL.Path, "/handled/")
		if !isSighting {
			box.ServeHTTP(w, r)
			return
		}
		seen.mu.Lock()
		defer seen.mu.Unlock()
		seen.ids = append(seen.ids, id)
	}))
	defer server.Close()

	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), storeVar+"="+dir, endpointVar+"="+server.URL)
	output, _ := child.CombinedOutput() // The error is the kill.
	assert.Empty(t, string(output))
	seen.mu.Lock()
	defer seen.mu.Unlock()
	seen.kills++
}

func watchUntilKilled(t *testing.T, dir, server string) {
	leaseTerm, minWait, maxSearchGap = 600*time.Millisecond, 10*time.Millisecond, time.Second
	records, err := store.Dir(dir)
	require.NoError(t, err)
	client, err := gmailmcp.NewClient(t.Context(),
		option.WithEndpoint(server+"/mcp/v1"),
		option.WithTokenSource(oauth2.StaticTokenSource(&oauth2.Token{AccessToken: gmailmcptest.Token})),
		gmailmcp.WithLimiter(nil))
	require.NoError(t, err)

	// The budget is so large that it does not slow the restarts down.
	o := Options{Since: time.Now().Add(-time.Hour), RequestsPerDay: 100_000_000, Report: func(error) {}}
	require.NoError(t, Run(t.Context(), client, records, o, func(ctx context.Context, m *gmailmcp.Message) error {
		sighting, err := http.NewRequestWithContext(ctx, http.MethodPost, server+"/handled/"+m.ID, nil)
		require.NoError(t, err)
		reply, err := http.DefaultClient.Do(sighting)
		if err != nil {
			return err
		}
		reply.Body.Close()
		return client.UnlabelMessage(ctx, m.ID, gmailmcp.LabelInbox)
	}))
}
