package gmailmcptest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestOnlyImagesOfInlineFilesSurvive(t *testing.T) {
	const files = `[{"content":"AA=="},{"content":"AA==","inline":true,"filename":"logo.png"}]`
	for image, want := range map[string]string{
		`<img src="cid:att1">`:                                `<img src="cid:att1">`,
		`<IMG alt="a > b" SRC='cid:att1'/>`:                   `<IMG alt="a > b" SRC='cid:att1'/>`,
		`<img src="cid:att0">`:                                "", // not inline
		`<img src="cid:att2">`:                                "",
		`<img src="cid:logo.png">`:                            "",
		`<img src="data:image/png;base64,AA==">`:              "",
		`<img data-src="cid:att1" src="https://x.example/a">`: "",
	} {
		box := gmailmcptest.NewServer()
		post(box, "create_draft", `{"htmlBody":`+quote("<p>img "+image+"&amp;")+`,"attachments":`+files+`}`)
		assert.Equal(t, "<p>img "+want+"&amp;", box.Drafts()[0].HTMLBody, image)
	}
}

func TestADriveFileLastsAsLongAsItsLinkOutsideQuotes(t *testing.T) {
	const link = "https://drive.google.com/file/d/1/view"
	for update, kept := range map[string]bool{
		`"subject":"New"`:                                    true,
		`"body":"See ` + link + `"`:                          true,
		`"htmlBody":"<a href=` + link + `>"`:                 true,
		`"body":"No link"`:                                   false,
		`"body":"Hi\n> ` + link + `"`:                        false,
		`"htmlBody":"<blockquote>` + link + `</blockquote>"`: false,
	} {
		box, c := open(t)
		box.AddDraft(gmailmcp.Draft{ID: "d", PlaintextBody: link})
		post(box, "update_draft", `{"draftId":"d",`+update+`}`)

		found := must(c.ListDrafts(t.Context(), &gmailmcp.ListDraftsRequest{Query: "has:drive -has:attachment"})).Drafts
		assert.Equal(t, kept, len(found) == 1, update)
	}
}
