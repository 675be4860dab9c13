package gmailmcptest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestFiltersAreListedAndActOnIncomingMail(t *testing.T) {
	box, c := open(t)
	archive := gmailmcp.FilterAction{AddLabelIDs: list(gmailmcp.LabelStarred), RemoveLabelIDs: list(inbox)}
	var made, listed []*gmailmcp.Filter
	for _, criteria := range []gmailmcp.FilterCriteria{
		{From: "Ann Lee", ContainWords: list("absent", "q3"), DoesNotContainWords: list("draft"), HasAttachment: true},
		{Query: "subject:huge", Size: 100, SizeComparison: gmailmcp.SizeLarger},
	} {
		made = append(made, must(c.CreateFilter(t.Context(), &gmailmcp.CreateFilterRequest{Criteria: criteria, Action: archive})))
		assert.Equal(t, criteria, made[len(made)-1].Criteria)
	}
	for f, err := range c.Filters(t.Context(), &gmailmcp.ListFiltersRequest{PageSize: 1}) {
		listed = append(listed, must(f, err))
	}
	assert.Equal(t, made, listed)

	assert.Equal(t, list(unread, gmailmcp.LabelStarred), box.AddMessage(fullMessage(), pdf).LabelIDs)
	assert.Equal(t, list(unread, gmailmcp.LabelStarred), box.AddMessage(gmailmcp.Message{Subject: "huge", SizeEstimate: 101}).LabelIDs)
	assert.Equal(t, list(inbox, unread), box.AddMessage(gmailmcp.Message{Subject: "huge"}).LabelIDs)
}

func TestAFilterThatBreaksARuleIsRefused(t *testing.T) {
	box := gmailmcptest.NewServer()
	for arguments, want := range map[string]string{
		`{"criteria":{"size":1},"action":{"addLabelIds":["STARRED"]}}`:                             "sizeComparison",
		`{"criteria":{"query":"a","containWords":["b"]},"action":{"addLabelIds":["STARRED"]}}`:     "lists of words",
		`{"criteria":{"query":"NOT a"},"action":{"addLabelIds":["STARRED"]}}`:                      "lacks the syntax",
		`{"criteria":{"from":"a"},"action":{}}`:                                                    "change a label",
		`{"criteria":{"from":"a"},"action":{"addLabelIds":["CATEGORY_SOCIAL","CATEGORY_FORUMS"]}}`: "one category",
	} {
		_, question := post(box, "create_filter", arguments)
		_, body := post(box, "create_filter", arguments+answerTo(question, allowOnce))
		assert.Contains(t, body, want)
	}
}
