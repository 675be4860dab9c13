package agent_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
)

func TestReadThreadTakesAnyIDThatAResultShows(t *testing.T) {
	f := newFixture(t, agent.Options{})
	messages := f.addThread("First", "Second")
	draft := f.box.AddDraft(gmailmcp.Draft{ToRecipients: []string{"cy@example.com"}, PlaintextBody: "Unsent words"})

	whole := f.call("read_thread", `{"id":%q}`, messages[0].ThreadID)
	assert.Contains(t, whole, "id="+messages[0].ID+".1\n")
	assert.Contains(t, whole, "id="+messages[1].ID+"\n")
	for _, id := range []string{messages[0].ID + ".1", "id=" + messages[1].ID} {
		assert.Equal(t, 1, f.requests(func() { assert.Equal(t, whole, f.call("read_thread", `{"id":%q}`, id)) }))
		f.restart()
		assert.Equal(t, whole, f.call("read_thread", `{"id":%q}`, id))
	}

	assert.Contains(t, f.call("read_thread", `{"id":%q}`, draft.ID), "Unsent words")
	assert.Contains(t, f.call("list_drafts", `{}`), "cy@example.com")
	assert.Equal(t, 1, f.requests(func() { f.call("read_thread", `{"id":%q}`, draft.ID) }))
	assert.ErrorIs(t, f.fail("read_thread", `{"id":"nope"}`), gmailmcp.ErrNotFound)
	assert.ErrorContains(t, f.fail("read_thread", `{}`), "id is required")
}

func TestANewsletterIsReadFromItsHTMLAndItsLinksCanBeLookedUp(t *testing.T) {
	f := newFixture(t, agent.Options{})
	link := "https://shop.example/c?u=" + strings.Repeat("a", 200)
	m := f.box.AddMessage(gmailmcp.Message{
		PlaintextBody: "View online.",
		HTMLBody:      `<p>Frost is coming on Friday, so cover the figs and bring in the lemons.</p><a href="` + link + `">Buy fleece</a>`,
	})
	text := f.call("read_thread", `{"id":%q}`, m.ThreadID)
	assert.Contains(t, text, "cover the figs")
	assert.Contains(t, text, "<shop.example 1>")
	assert.Contains(t, f.call("get_link", `{"id":%q,"number":1}`, m.ThreadID), link)
	assert.ErrorContains(t, f.fail("get_link", `{"id":%q,"number":2}`, m.ThreadID), "has 1 shortened link.")
}
