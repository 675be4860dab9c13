package answers

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/internal/catalog"
)

func callOf(tool, id string) catalog.Call {
	return catalog.Call{Tool: catalog.Find(tool), Arguments: fmt.Appendf(nil, `{"id":%q}`, id)}
}

var (
	send      = callOf("send_message", "a")
	otherSend = callOf("send_message", "b")
	read      = callOf("get_draft", "a")
)

func fingerprintOf(c catalog.Call) string { return Fingerprint(c.Tool.Name, c.Arguments) }

func allow(id string, c catalog.Call) Answer {
	return Answer{ID: id, Tool: c.Tool.Name, Call: fingerprintOf(c)}
}

func deny(id string, c catalog.Call) Answer {
	a := allow(id, c)
	a.Denied = true
	return a
}

func spent(id string, c catalog.Call) Answer {
	a := allow(id, c)
	a.Spent = true
	return a
}

// given adds an answer directly.
func given(a Answer) func(*Ledger) *Ledger {
	return func(l *Ledger) *Ledger { return l.With(a, nil) }
}

// carried adds an answer inside the approval of another call.
func carried(a Answer) func(*Ledger) *Ledger {
	return func(l *Ledger) *Ledger {
		return l.With(allow("carrier of "+a.ID, callOf("list_labels", a.ID)), []Answer{a})
	}
}

func ledgerOf(oldestFirst ...func(*Ledger) *Ledger) *Ledger {
	var l *Ledger
	for _, add := range oldestFirst {
		l = add(l)
	}
	return l
}

// claim returns the id of the answer that the call gets, or why it gets none.
func claim(l *Ledger, c catalog.Call) string {
	a, err := l.Claim(c, new(Spent))
	switch {
	case errors.Is(err, ErrDenied):
		return "denied"
	case errors.Is(err, ErrSpent):
		return "spent"
	case err != nil:
		return err.Error()
	case a == nil:
		return "none"
	}
	return a.ID
}

func TestWhichAnswerWins(t *testing.T) {
	invalid := allow("2", send)
	invalid.Invalid = errors.New("not offered")
	for name, tc := range map[string]struct {
		ledger *Ledger
		want   string
	}{
		"no ledger":                       {ledgerOf(), "none"},
		"another call's answer":           {ledgerOf(given(allow("1", otherSend))), "none"},
		"a denial, then an allow":         {ledgerOf(given(deny("1", send)), given(allow("2", send))), "denied"},
		"an allow, then a denial":         {ledgerOf(given(allow("1", send)), given(deny("2", send))), "denied"},
		"a carried denial, then an allow": {ledgerOf(carried(deny("1", send)), given(allow("2", send))), "denied"},
		"a denial, then a carried allow":  {ledgerOf(given(deny("1", send)), carried(allow("2", send))), "denied"},
		"given, then carried":             {ledgerOf(given(allow("1", send)), carried(allow("2", send))), "1"},
		"carried, then given":             {ledgerOf(carried(allow("1", send)), given(allow("2", send))), "2"},
		"two given":                       {ledgerOf(given(allow("1", send)), given(allow("2", send))), "2"},
		"two carried":                     {ledgerOf(carried(allow("1", send)), carried(allow("2", send))), "2"},
		"spent, then an older allow":      {ledgerOf(carried(spent("2", send)), carried(allow("1", send))), "spent"},
		"spent, then given anew":          {ledgerOf(carried(spent("1", send)), given(allow("2", send))), "2"},
		"spent, then the same given":      {ledgerOf(carried(spent("1", send)), given(allow("1", send))), "spent"},
		"a choice that was not offered":   {ledgerOf(given(allow("1", send)), given(invalid)), "not offered"},
	} {
		assert.Equal(t, tc.want, claim(tc.ledger, send), name)
	}
}

func TestAnAnswerIsClaimedOnce(t *testing.T) {
	l := ledgerOf(given(allow("older", send)), given(allow("write", send)), given(allow("read", read)))
	assert.Equal(t, []string{"write", "spent"}, []string{claim(l, send), claim(l, send)})
	assert.Equal(t, []string{"read", "none"}, []string{claim(l, read), claim(l, read)}, "a read may ask again")
	assert.Equal(t, "spent", claim(l.With(allow("write", send), nil), send), "in a derived ledger too")
}

func TestAClientClaimsAWritesAnswerOnceAcrossLedgers(t *testing.T) {
	var client Spent
	_, err := ledgerOf(given(allow("1", send))).Claim(send, &client)
	require.NoError(t, err)
	_, err = ledgerOf(given(allow("1", send))).Claim(send, &client)
	assert.ErrorIs(t, err, ErrSpent)
}

func TestAReleasedAnswerIsPendingAgain(t *testing.T) {
	var client Spent
	l := ledgerOf(given(allow("1", send)))
	for range 2 {
		a, err := l.Claim(send, &client)
		require.NoError(t, err)
		l.Release(a, &client)
	}
}

func TestALedgerDoesNotSeeThoseDerivedFromIt(t *testing.T) {
	parent := ledgerOf(given(allow("1", read)))
	denying, allowing := parent.With(deny("2", send), nil), parent.With(allow("3", send), nil)
	assert.Equal(t, "denied", claim(denying, send))
	assert.Equal(t, "none", claim(parent, send))
	assert.Equal(t, "3", claim(allowing, send))
	assert.Equal(t, "denied", claim(denying, send))
}

func TestWhatAnApprovalCarries(t *testing.T) {
	const job = "this job"
	inJob := func(a Answer) Answer {
		a.Job = job
		return a
	}
	usedWrite, usedRead, unsentWrite := callOf("reply", "used"), callOf("get_thread", "used"), callOf("update_draft", "unsent")
	laterPage, asking := callOf("search_threads", "later"), callOf("search_threads", "asking")
	unsent := inJob(allow("unsent write", unsentWrite))
	notOffered := inJob(allow("not offered", callOf("forward", "a")))
	notOffered.Invalid = errors.New("not offered")
	l := ledgerOf(
		given(deny("denial", otherSend)),
		given(allow("used write", usedWrite)),
		given(inJob(allow("used read", usedRead))),
		given(inJob(allow("later page", laterPage))),
		given(allow("another call's write", send)),
		given(allow("another call's read", read)),
		given(inJob(allow("its own", asking))),
		given(notOffered),
		given(unsent),
	)
	for _, c := range []catalog.Call{usedWrite, usedRead, unsentWrite} {
		claim(l, c)
	}
	assert.ElementsMatch(t, []Answer{
		deny("denial", otherSend),
		spent("used write", usedWrite),
		inJob(allow("later page", laterPage)),
		unsent,
	}, l.Carry(fingerprintOf(asking), job, &unsent))
}

func TestTenTimesTheAnswersTakeTenTimesTheAllocations(t *testing.T) {
	allocations := func(n int) float64 {
		return testing.AllocsPerRun(1, func() {
			var l *Ledger
			for i := range n {
				c := callOf("trash_thread", fmt.Sprint(i))
				l = l.With(allow(fmt.Sprint(i), c), nil)
				claim(l, c)
			}
		})
	}
	assert.Less(t, allocations(2000)/allocations(200), 12.0)
}
