package gmailmcptest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestCloseEndsAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := open(t)
		box.FailNext("", gmailmcptest.Stall())
		time.AfterFunc(time.Second, box.Close)
		assert.ErrorContains(t, errOf(c.ListLabels(t.Context())), "cut", "the stalled call")
		assert.ErrorContains(t, errOf(c.ListLabels(t.Context())), "cut", "a call after Close")
		assert.Len(t, box.Calls(), 1)
	})
}

func TestAMistakeInSetUpPanics(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{ID: "m"})
	for _, mistake := range []func(){
		func() { box.FailNext("GetThread", gmailmcptest.Stall()) },
		func() { box.Calls("get_threads") },
		func() { box.RequireApproval() },
		func() { box.Withhold("x", gmailmcp.OmissionSpam) },
		func() { box.GrantScopes("gmail.readonly") },
		func() { box.AddMessage(gmailmcp.Message{Raw: "not a mail"}) },
		func() { box.Attachments("x") },
		func() { box.AddMessage(gmailmcp.Message{ID: "m"}) },
		func() { box.AddMessage(gmailmcp.Message{LabelIDs: list("Work")}) },
	} {
		assert.Panics(t, mistake)
	}
	assert.Nil(t, box.Thread("x"))
}
