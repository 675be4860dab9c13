package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/examples/internal/exampletest"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// TestMain has the progress kept on disk, as it is on Gmail. The tests bring their own client.
func TestMain(m *testing.M) {
	*example.Live = true
	m.Run()
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestAnExportGoesOnAfterTheQuotaAndAKill(t *testing.T) {
	box, client := exampletest.Open(t, gmailmcp.WithLimiter(nil))
	for range 200 {
		box.AddMessage(gmailmcp.Message{Subject: "More"})
	}
	whole, path := filepath.Join(t.TempDir(), "whole"), filepath.Join(t.TempDir(), "resumed")
	var out strings.Builder
	require.NoError(t, run(t.Context(), client, &out, "", whole))
	assert.Regexp(t, `^100 threads so far\n200 threads so far\n.*1 for CONFIDENTIAL.*\n.*: 205 threads written, 205 in all\n$`, out.String())

	box.EnforceQuota(0, 100)
	assert.ErrorIs(t, run(t.Context(), client, io.Discard, "", path), gmailmcp.ErrDailyQuota)
	box.EnforceQuota(0, 0)
	require.NoError(t, os.Truncate(path, int64(len(read(t, path))-10)))

	require.NoError(t, run(t.Context(), client, &out, "", path))
	assert.Equal(t, read(t, whole), read(t, path))
	assert.Regexp(t, `1\d\d threads written, 205 in all\n$`, out.String())
}

func TestAThreadThatFailsIsReportedAndRetried(t *testing.T) {
	box, client := exampletest.Open(t)
	box.FailNext("get_thread", gmailmcptest.ToolError(200, "The caller does not have permission"))
	path := filepath.Join(t.TempDir(), "out")
	assert.ErrorContains(t, run(t.Context(), client, io.Discard, "", path), "1 threads are still to be read")
	require.NoError(t, run(t.Context(), client, io.Discard, "", path))
	assert.Equal(t, 5, strings.Count(read(t, path), "\n"))
}

func TestAnotherFileIsLeftAlone(t *testing.T) {
	_, client := exampletest.Open(t)
	for _, content := range []string{
		"notes", "a,b\n1,2\n", `{"id":"t"}` + "\nnotes",
		`{"id":"chat","messages":["my only copy"]}`, `{"id":"7","user":"x"}` + "\n", `{"id":"damaged, but mine`,
	} {
		path := filepath.Join(t.TempDir(), "other")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		assert.ErrorContains(t, run(t.Context(), client, io.Discard, "", path), "not an exported thread")
		assert.Equal(t, content, read(t, path))
	}
}

// messageCounts returns how many messages the last line of each thread has.
func messageCounts(t *testing.T, path string) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for line := range strings.Lines(read(t, path)) {
		var thread gmailmcp.Thread
		require.NoError(t, json.Unmarshal([]byte(line), &thread))
		counts[thread.ID] = len(thread.Messages)
	}
	return counts
}

func TestAMailboxTooLargeToPageThroughInADayIsFinishedAndThenCostsByItsNewMail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const threads, requestsPerDay = 2600, 500 // Its pages alone take 520.
		box, client := exampletest.Open(t)
		path := filepath.Join(t.TempDir(), "out")
		var ids []string
		for i := range threads {
			ids = append(ids, box.AddMessage(gmailmcp.Message{Date: time.Now().Add(-time.Duration(i) * time.Hour)}).ThreadID)
		}
		box.EnforceQuota(0, requestsPerDay)
		for range 6 {
			require.ErrorIs(t, run(t.Context(), client, io.Discard, "", path), gmailmcp.ErrDailyQuota)
			time.Sleep(24 * time.Hour)
		}
		box.AddMessage(gmailmcp.Message{ThreadID: ids[0]})
		box.AddMessage(gmailmcp.Message{ThreadID: ids[threads-1]})
		require.NoError(t, run(t.Context(), client, io.Discard, "", path))
		counts := messageCounts(t, path)
		assert.Len(t, counts, threads+5)
		assert.Equal(t, 2, counts[ids[0]])
		assert.Equal(t, 2, counts[ids[threads-1]])

		time.Sleep(24 * time.Hour)
		box.AddMessage(gmailmcp.Message{ThreadID: ids[1000]})
		newThread := box.AddMessage(gmailmcp.Message{}).ThreadID
		before := client.Usage().DailyRequests
		require.NoError(t, run(t.Context(), client, io.Discard, "", path))
		assert.LessOrEqual(t, client.Usage().DailyRequests-before, 25)
		counts = messageCounts(t, path)
		assert.Equal(t, 2, counts[ids[1000]])
		assert.Equal(t, 1, counts[newThread])
	})
}

func TestAReplyIsPickedUpWhetherOrNotItMatchesAndWithOrWithoutProgress(t *testing.T) {
	box, client := exampletest.Open(t)
	path := filepath.Join(t.TempDir(), "out")
	const query = "from:boss@example.com"
	thread := box.AddMessage(gmailmcp.Message{Sender: "boss@example.com", Date: time.Now().AddDate(-1, 0, 0)}).ThreadID
	for i, loseProgress := range []bool{false, false, true} {
		if loseProgress {
			require.NoError(t, os.RemoveAll(path+".progress"))
		}
		require.NoError(t, run(t.Context(), client, io.Discard, query, path))
		assert.Equal(t, map[string]int{thread: i + 1}, messageCounts(t, path))
		box.AddMessage(gmailmcp.Message{ThreadID: thread, Sender: "bo@example.com"})
	}

	require.NoError(t, run(t.Context(), client, io.Discard, "", path))
	assert.Len(t, messageCounts(t, path), 6, "another query starts from the top")
}

func TestAWholeLastLineWithoutItsBreakIsKept(t *testing.T) {
	_, client := exampletest.Open(t)
	path := filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(path, []byte(`{"id":"since deleted"}`), 0o600))
	require.NoError(t, run(t.Context(), client, io.Discard, "", path))
	assert.Regexp(t, `^{"id":"since deleted"}\n({.*}\n){5}$`, read(t, path))
}

func TestADeletedFileIsWrittenAnew(t *testing.T) {
	_, client := exampletest.Open(t)
	path := filepath.Join(t.TempDir(), "out")
	for range 2 {
		require.NoError(t, run(t.Context(), client, io.Discard, "", path))
		assert.Len(t, messageCounts(t, path), 5)
		require.NoError(t, os.Remove(path))
	}
}

func TestARunThatWasKilledBeforeItSavedReadsNoThreadTwice(t *testing.T) {
	box, client := exampletest.Open(t)
	path := filepath.Join(t.TempDir(), "out")
	for range 20 {
		box.AddMessage(gmailmcp.Message{Date: time.Now().AddDate(0, 0, -30)})
	}
	fetchAndDie(t, client, "older_than:20d", path)

	require.NoError(t, run(t.Context(), client, io.Discard, "older_than:20d", path))
	assert.Len(t, messageCounts(t, path), 20)
	assert.Len(t, box.Calls("get_message", "get_thread"), 20)
}

// newMailbox returns an empty mailbox and a function that exports it to one file.
func newMailbox(t *testing.T) (box *gmailmcptest.Server, path string, export func(query string) (string, error)) {
	t.Helper()
	box, path = gmailmcptest.NewServer(), filepath.Join(t.TempDir(), "out")
	t.Cleanup(box.Close)
	client, err := gmailmcp.NewClient(t.Context(), box.ClientOptions()...)
	require.NoError(t, err)
	return box, path, func(query string) (string, error) {
		var out strings.Builder
		err := run(t.Context(), client, &out, query, path)
		return out.String(), err
	}
}

func succeeds(t *testing.T) func(string, error) {
	return func(_ string, err error) { t.Helper(); require.NoError(t, err) }
}

func TestRunsThatMeetASpentQuotaPileUpNoSearches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, _, export := newMailbox(t)
		succeeds(t)(export(""))
		for range 20 {
			box.FailNext("search_threads", gmailmcptest.DailyQuota())
			_, err := export("")
			require.ErrorIs(t, err, gmailmcp.ErrDailyQuota)
			time.Sleep(24 * time.Hour)
		}
		before := len(box.Calls())
		succeeds(t)(export(""))
		assert.Len(t, box.Calls()[before:], 2)
	})
}

func TestALaterRunAddsOnlyNewMailThatMatchesThoughSearchLags(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, path, export := newMailbox(t)
		box.SetSearchLag(15 * time.Minute)
		wanted := box.AddMessage(gmailmcp.Message{Sender: "boss@example.com"})
		box.AddMessage(gmailmcp.Message{Sender: "bo@example.com"})
		for range 3 {
			time.Sleep(10 * time.Minute)
			succeeds(t)(export("from:boss@example.com"))
		}
		assert.Equal(t, map[string]int{wanted.ThreadID: 1}, messageCounts(t, path))
	})
}

func TestAReplyIsPickedUpThoughItsThreadNoLongerMatches(t *testing.T) {
	for _, loseProgress := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			box, path, export := newMailbox(t)
			id := box.AddMessage(gmailmcp.Message{Sender: "boss@example.com"}).ThreadID
			succeeds(t)(export("from:boss@example.com"))
			time.Sleep(24 * time.Hour)
			box.AddMessage(gmailmcp.Message{ThreadID: id, Sender: "bo@example.com"})
			time.Sleep(24 * time.Hour)
			box.FailNext("search_threads", gmailmcptest.DailyQuota())
			_, err := export("from:boss@example.com")
			require.Error(t, err)
			time.Sleep(24 * time.Hour)
			if loseProgress {
				require.NoError(t, os.RemoveAll(path+".progress"))
			}
			succeeds(t)(export("from:cy@example.com"))
			assert.Equal(t, map[string]int{id: 2}, messageCounts(t, path))
		})
	}
}

func TestWithheldMailIsReportedInEveryRun(t *testing.T) {
	box, _, export := newMailbox(t)
	old := box.AddMessage(gmailmcp.Message{Date: time.Now().AddDate(0, 0, -3)})
	box.Withhold(old.ThreadID, gmailmcp.OmissionDataProtectionPolicy)
	for range 2 {
		out, err := export("")
		require.NoError(t, err)
		assert.Contains(t, out, "1 for DATA_PROTECTION_POLICY")
	}
}

func TestAFileOpensAsAKillOrAnEditorLeftIt(t *testing.T) {
	box, path, export := newMailbox(t)
	box.AddMessage(gmailmcp.Message{Subject: "One"})
	succeeds(t)(export(""))
	whole := read(t, path)
	for _, content := range []string{whole[:40], "\ufeff" + whole, strings.ReplaceAll(whole, "\n", "\r\n"), "\n" + whole + "\n "} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		succeeds(t)(export(""))
		assert.Equal(t, 1, strings.Count(read(t, path), strings.TrimSpace(whole)), content)
	}
}

func TestAFileWithoutProgressGetsWhatItLacksBeforeItsThreadsAreReadAgain(t *testing.T) {
	box, path, export := newMailbox(t)
	require.NoError(t, os.WriteFile(path, []byte(`{"id":"exported"}`+"\n"), 0o600))
	box.AddMessage(gmailmcp.Message{Date: time.Now().AddDate(0, 0, -3)})
	box.AddMessage(gmailmcp.Message{ThreadID: "exported"})
	box.FailNext("get_thread", gmailmcptest.DailyQuota())
	_, err := export("")
	require.ErrorIs(t, err, gmailmcp.ErrDailyQuota)
	assert.Len(t, messageCounts(t, path), 2)
}

func TestADeadlineEndsTheReadingOfOldThreads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, path, export := newMailbox(t)
		for range 30 {
			box.AddMessage(gmailmcp.Message{})
		}
		succeeds(t)(export(""))
		require.NoError(t, os.RemoveAll(path+".progress"))

		box.SetLatency(time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), 5500*time.Millisecond)
		defer cancel()
		client, err := gmailmcp.NewClient(ctx, box.ClientOptions()...)
		require.NoError(t, err)
		var out strings.Builder
		require.ErrorIs(t, run(ctx, client, &out, "", path), context.DeadlineExceeded)
		assert.NotContains(t, out.String(), "missing thread")
	})
}

func TestALaterRunThatWasKilledReadsNoThreadTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, path, export := newMailbox(t)
		succeeds(t)(export(""))
		time.Sleep(24 * time.Hour)
		for range 20 {
			box.AddMessage(gmailmcp.Message{})
		}
		time.Sleep(24 * time.Hour)
		client, err := gmailmcp.NewClient(t.Context(), box.ClientOptions()...)
		require.NoError(t, err)
		fetchAndDie(t, client, "", path)

		succeeds(t)(export(""))
		assert.Len(t, messageCounts(t, path), 20)
		assert.Len(t, box.Calls("get_message", "get_thread"), 20)
	})
}

// fetchAndDie is a run that is killed just before it saves.
func fetchAndDie(t *testing.T, client *gmailmcp.Client, query, path string) {
	t.Helper()
	file, err := openThreadFile(path, io.Discard)
	require.NoError(t, err)
	defer file.close()
	p, err := openProgress(file, query)
	require.NoError(t, err)
	require.NoError(t, fetch(t.Context(), client, p))
}

func TestTheTrashIsExportedOnlyIfTheQueryAsks(t *testing.T) {
	box, client := exampletest.Open(t)
	box.AddMessage(gmailmcp.Message{Subject: "Binned", LabelIDs: []string{gmailmcp.LabelTrash}})
	for query, want := range map[string]int{"binned": 0, "binned in:trash": 1, "binned in:anywhere": 1} {
		path := filepath.Join(t.TempDir(), "out")
		require.NoError(t, run(t.Context(), client, io.Discard, query, path))
		assert.Len(t, messageCounts(t, path), want, query)
	}
}
