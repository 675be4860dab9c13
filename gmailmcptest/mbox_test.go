package gmailmcptest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestFromLinesInABodyReadRight(t *testing.T) {
	const saved = "Subject: Hi\n\n>From the top\n>>From a quote\n> From a reply\n\nFrom now on, nothing is escaped.\n"
	const want = "From the top\n>From a quote\n> From a reply\n\nFrom now on, nothing is escaped.\n"
	for _, lineEnd := range list("\n", "\r\n") {
		box, c := open(t)
		file := strings.ReplaceAll(separator+saved+"\n"+separator+saved, "\n", lineEnd)
		require.Equal(t, 2, must(box.AddMbox(strings.NewReader(file))))
		for _, thread := range allThreads(t, c) {
			assert.Equal(t, want, thread.Messages[0].PlaintextBody, "%q", lineEnd)
		}
	}
}

func TestEachProgramsFromLineStartsAMail(t *testing.T) {
	for _, line := range []string{
		"From ann at example.com  Mon Mar  9 12:00:00 2026",
		"From 1790000000000000001@xxx Mon Mar 09 12:00:00 +0000 2026",
		"From - Mon Mar 09 12:00:00 2026",
		"From MAILER-DAEMON Mon Mar  9 12:00:00 EST 2026",
		"From ann@example.com Mon, 9 Mar 2026 12:00:00 +0000",
		"From ann@example.com",
	} {
		mail := line + "\nSubject: Hi\n\nHi\n\n"
		added, err := gmailmcptest.NewServer().AddMbox(strings.NewReader("\n" + mail + mail))
		require.NoError(t, err, line)
		assert.Equal(t, 2, added, line)
	}
}

func TestTextBeforeTheFirstFromLineIsNotDropped(t *testing.T) {
	added, err := gmailmcptest.NewServer().AddMbox(strings.NewReader("My archive\n" + mbox("Subject: Hi\n\nHi")))
	assert.Equal(t, 1, added)
	assert.ErrorContains(t, err, "message 1, at line 1")
}

func TestAMailWithoutAPlausibleDateArrivesAtTheTimeOfItsFromLine(t *testing.T) {
	for _, date := range list("", "yesterday", "1 Jan 1970 00:00:00 +0000", "1 Jan 0102 00:00:00 +0000", "31 Dec 9999 23:00:00 -0500") {
		m := addEML(t, gmailmcptest.NewServer(), mbox("Subject: Hi\nDate: "+date+"\n\nHi"))
		assert.Equal(t, march9, m.InternalDate, date)
	}
}

func TestAnMboxWithCarriageReturnsAloneIsRefusedByName(t *testing.T) {
	file := strings.ReplaceAll(mbox("Subject: Hi\n\nHi"), "\n", "\r")
	_, err := gmailmcptest.NewServer().AddMbox(strings.NewReader(file))
	assert.ErrorContains(t, err, "carriage return")
}

func TestADamagedFromLineIsNamedAndMergesNoMail(t *testing.T) {
	for _, line := range []string{
		"From",
		"From an",
		"From ann@example.com Mon Mar  9 12:0",
		"From ann at example.com  2026-03-09",
		"rom ann@example.com Mon Mar  9 12:00:00 2026",
		"A line that was cutFrom 179@xxx Mon Mar 09 12:00:00 +0000 2026",
	} {
		box, c := open(t)
		added, err := box.AddMbox(strings.NewReader(mbox("Subject: One\n\nHi") + line + "\r\nSubject: Two\n\nHi\n"))
		assert.Equal(t, 2, added, line)
		assert.ErrorContains(t, err, `message 2, at line 7, was added, but the "From " line before it is damaged`, line)
		assert.Equal(t, [][]string{{"Two"}, {"One"}}, subjects(allThreads(t, c)), line)
	}
}

func TestTextThatOnlyResemblesAFromLineStartsNoMail(t *testing.T) {
	for _, text := range []string{
		">" + separator + "Subject: A patch",
		"X-Mailbox-Line: " + separator + "Received: by example.com",
		"From ann@example.com I got this:\nSubject: Lunch",
		"From the minutes\nDate: Monday",
		"From ann@example.com we heard\nnothing: not a word",
	} {
		added, err := gmailmcptest.NewServer().AddMbox(strings.NewReader(mbox("Subject: One\n\n" + text)))
		assert.NoError(t, err, text)
		assert.Equal(t, 1, added, text)
	}
}

func TestJoinedFilesMayEachHaveAByteOrderMark(t *testing.T) {
	file := "\uFEFF" + mbox("Subject: Hi\n\nHi")
	assert.Equal(t, 2, must(gmailmcptest.NewServer().AddMbox(strings.NewReader(file+file))))
}

func TestOneMailSavedAsAnMboxIsUnescapedByAddEML(t *testing.T) {
	assert.Equal(t, "From here\n", addEML(t, gmailmcptest.NewServer(), mbox("Subject: Hi\n\n>From here")).PlaintextBody)
}

func TestAPackedMboxIsRefusedByName(t *testing.T) {
	_, err := gmailmcptest.NewServer().AddMbox(strings.NewReader("\x1f\x8b\x08\x00"))
	assert.ErrorContains(t, err, "gzip; unpack it first")
}
