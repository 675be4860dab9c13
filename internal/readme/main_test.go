package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func Example() {
	main()
	// Output: "ann@example.com": "Lunch on Friday?"
}

// answerOnStandardInput has the terminal answer these lines until the test ends.
func answerOnStandardInput(t *testing.T, lines string) {
	t.Helper()
	r, w, err := os.Pipe()
	require.NoError(t, err)
	_, err = w.WriteString(lines)
	require.NoError(t, err)
	require.NoError(t, w.Close())

	stdin := os.Stdin
	os.Stdin = r
	t.Cleanup(func() {
		os.Stdin = stdin
		r.Close()
	})
}

func TestTheProgramWorksOnAnAccountThatAsksAndWithholds(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{Sender: "ann@example.com"})
	secret := box.AddMessage(gmailmcp.Message{Sender: "hr@example.com"})
	box.Withhold(secret.ThreadID, gmailmcp.OmissionConfidential)
	box.RequireApproval("search_threads", "get_message")
	answerOnStandardInput(t, "1\n1\n")

	require.NoError(t, printUnread(t.Context(), box.ClientOptions()...))

	reads := box.Calls("get_message")
	require.Len(t, reads, 2, "one brings the question, and one the answer")
	assert.True(t, reads[1].Ran)
}

var project = os.DirFS("../..")

func readAll(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		names, err := fs.Glob(project, pattern)
		require.NoError(t, err)
		require.NotEmpty(t, names, pattern)
		for _, name := range names {
			data, err := fs.ReadFile(project, name)
			require.NoError(t, err)
			texts[name] = string(data)
		}
	}
	return texts
}

func TestTheReadmeShowsThisProgram(t *testing.T) {
	texts := readAll(t, "README.md", "internal/readme/main.go")
	_, program, _ := strings.Cut(texts["internal/readme/main.go"], "\n")
	assert.Contains(t, texts["README.md"], "```go\n"+program+"```")
}

func TestTheDocsNameTestsAndFilesThatExist(t *testing.T) {
	tests := map[string]bool{}
	for _, source := range readAll(t, "*_test.go", "*/*_test.go", "*/*/*_test.go") {
		for _, m := range regexp.MustCompile(`(?m)^func (\w+)\(`).FindAllStringSubmatch(source, -1) {
			tests[m[1]] = true
		}
	}
	for page, text := range readAll(t, "*.md", "docs/*.md") {
		for _, m := range regexp.MustCompile("`((?:Test|Fuzz|Benchmark)[A-Z]\\w+)`").FindAllStringSubmatch(text, -1) {
			assert.True(t, tests[m[1]], "%s names %s", page, m[1])
		}
		prose := regexp.MustCompile("(?s)```.*?```").ReplaceAllString(text, "")
		for _, m := range regexp.MustCompile(`\]\(([\w./-]+)[#)]`).FindAllStringSubmatch(prose, -1) {
			_, err := fs.Stat(project, path.Join(path.Dir(page), m[1]))
			assert.NoError(t, err, page)
		}
	}
}
