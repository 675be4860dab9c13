package gmailmcp_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestAnExplicitFalseReachesTheWire(t *testing.T) {
	for toggle, want := range map[gmailmcp.Toggle]string{0: ``, gmailmcp.On: `,"autoCreateParentLabels":true`, gmailmcp.Off: `,"autoCreateParentLabels":false`} {
		box, c := newMailbox(t)
		req := &gmailmcp.CreateLabelRequest{DisplayName: "A/B", AutoCreateParentLabels: toggle}
		require.NoError(t, errOf(c.CreateLabel(t.Context(), req)))
		assert.JSONEq(t, `{"displayName":"A/B"`+want+`}`, string(box.Calls()[0].Arguments))
		assert.Equal(t, toggle == gmailmcp.Off, errOf(c.LabelByName(t.Context(), "A")) != nil)
		assert.Equal(t, req, roundTrip(t, req))
		assert.Equal(t, &toggle, roundTrip(t, &toggle))
	}
}

func TestLabelsAreFoundByNameInAnyCase(t *testing.T) {
	box, c := newMailbox(t)
	id := box.AddLabel("Clients/Café")
	for _, find := range []func(string) (*gmailmcp.Label, error){
		func(name string) (*gmailmcp.Label, error) { return c.LabelByName(t.Context(), name) },
		func(name string) (*gmailmcp.Label, error) { return c.EnsureLabel(t.Context(), name) },
	} {
		label, err := find(" clients/CAFÉ")
		require.NoError(t, err)
		assert.Equal(t, id, label.LabelID)
		assert.ErrorContains(t, errOf(find(id)), "is the id of the label")
	}
	assertKinds(t, errOf(c.LabelByName(t.Context(), "Clients")), gmailmcp.ErrNotFound)
	assert.Empty(t, box.Calls("create_label"))
}

func TestEnsureLabelSurvivesARaceAndALostReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t)
		box.SetLatency(time.Second) // so that all look before any creates
		box.FailNext("create_label", gmailmcptest.LostReply())
		var wg sync.WaitGroup
		for _, name := range []string{"Work", "work", "WORK"} {
			wg.Go(func() {
				if label, err := c.EnsureLabel(t.Context(), name); assert.NoError(t, err) {
					assert.Equal(t, box.AddLabel("Work"), label.LabelID)
				}
			})
		}
		wg.Wait()
		assert.Len(t, box.Calls("create_label"), 3)

		box.FailNext("create_label", gmailmcptest.ToolError(403, "no"))
		assertKinds(t, errOf(c.EnsureLabel(t.Context(), "Other")), gmailmcp.ErrPermissionDenied)
	})
}

func TestEnsureLabelNeverReturnsALabelWithoutAnID(t *testing.T) {
	_, c := scripted(t, payload(`{}`))
	assertKinds(t, errOf(c.EnsureLabel(t.Context(), "Work")), gmailmcp.ErrOutcomeUnknown)
}

func TestEnsureLabelReturnsTheLabelThatItsNameConflictsWith(t *testing.T) {
	box, c := newMailbox(t)
	id := box.AddLabel("bot-to-review")
	for _, name := range []string{"bot/to-review", "Bot / To Review", "bot to review"} {
		label, err := c.EnsureLabel(t.Context(), name)
		require.NoError(t, err, name)
		assert.Equal(t, id, label.LabelID, name)
	}
	assert.Empty(t, box.Calls("create_label"))
}

func TestEnsureLabelSaysThatANameIsReserved(t *testing.T) {
	box, c := newMailbox(t)
	for _, name := range []string{"Trash", "spam", "Drafts", "SENT"} {
		_, err := c.EnsureLabel(t.Context(), name)
		assertKinds(t, err, gmailmcp.ErrInvalidArgument)
		assert.ErrorContains(t, err, "is reserved")
	}
	assert.Empty(t, box.Calls("create_label"))

	starred, err := c.EnsureLabel(t.Context(), "Starred")
	require.NoError(t, err)
	assert.Equal(t, gmailmcp.LabelStarred, starred.LabelID)
}
