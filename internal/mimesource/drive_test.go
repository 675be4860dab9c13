package mimesource

import (
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryFormOfDriveLinkGivesItsID(t *testing.T) {
	for _, link := range []string{
		"https://drive.google.com/file/d/1a_B-c/view?usp=drive_web",
		"https://drive.google.com/a/example.com/file/d/1a_B-c/view",
		"https://drive.google.com/open?id=1a_B-c",
		"https://drive.google.com/uc?export=download&id=1a_B-c",
		"https://drive.google.com/drive/u/0/folders/1a_B-c",
		"https://docs.google.com/spreadsheets/u/1/d/1a_B-c/edit#gid=0",
		"https://docs.google.com/forms/d/e/1a_B-c/viewform",
		"https://www.google.com/url?q=https://drive.google.com/open?id%3D1a_B-c&source=gmail",
		"https://www.google.com/url?q=https%3A%2F%2Fdrive.google.com%2Ffile%2Fd%2F1a_B-c%2Fview&sa=D",
		"Docs.Google.com/document/d/1a_B-c",
	} {
		want := []string{"1a_B-c"}
		assert.Equal(t, want, DriveLinks("See <"+link+">, or "+link+".", ""), link)
		assert.Equal(t, want, DriveLinks("", `<a href="`+html.EscapeString(link)+`">plan</a>`), link)
		assert.Equal(t, want, DriveLinks("", "<p>"+html.EscapeString(link)), link)
	}
}

func TestOtherLinksAreNotDriveFiles(t *testing.T) {
	assert.Empty(t, DriveLinks("https://drive.google.com/ https://notdrive.google.com/file/d/a https://docs.google.com.example/d/b", ""))
}

func TestDriveLinksInQuotedHistoryDoNotCount(t *testing.T) {
	withLinks := strings.NewReplacer(
		"OWN", "https://drive.google.com/file/d/own/view",
		"QUOTED", "https://drive.google.com/file/d/quoted/view",
	).Replace

	for _, text := range []string{
		"On Monday, Bo wrote:\r\n> QUOTED\r\n >> QUOTED\r\nOWN",
		"OWN\n-----Original Message-----\nQUOTED",
		"OWN\n---------- Forwarded message ---------\nQUOTED",
	} {
		assert.Equal(t, []string{"own"}, DriveLinks(withLinks(text), ""), text)
	}
	for _, body := range []string{
		`<div class="x gmail_quote"><div>Bo wrote:</div><a href="QUOTED">a</a></div><a href="OWN">b</a>`,
		`<blockquote type="cite"><blockquote>QUOTED</blockquote>QUOTED</blockquote>OWN`,
		`<blockquote style="margin:0 0 0 40px; border: none">OWN</blockquote><!-- QUOTED -->`,
	} {
		assert.Equal(t, []string{"own"}, DriveLinks("", withLinks(body)), body)
	}
}
