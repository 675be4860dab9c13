package login

import (
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A terminal is the person's side of a sign-in that runs in the background.
type terminal struct {
	t        *testing.T
	screen   chan string
	stdin    *os.File
	keyboard *os.File
	result   chan error
}

func startSignIn(ctx context.Context, t *testing.T, c Config) *terminal {
	stdin, keyboard, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { stdin.Close(); keyboard.Close() })
	term := &terminal{t: t, screen: make(chan string, 100), stdin: stdin, keyboard: keyboard, result: make(chan error, 1)}
	c.Input, c.Output = stdin, term
	go func() {
		_, err := TokenSource(ctx, c)
		close(term.screen)
		term.result <- err
	}()
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.screen <- string(p)
	return len(p), nil
}

// await returns the next output that matches pattern.
func (term *terminal) await(pattern string) string {
	re := regexp.MustCompile(pattern)
	for text := range term.screen {
		if match := re.FindString(text); match != "" {
			return match
		}
	}
	require.FailNow(term.t, "never shown: "+pattern)
	return ""
}

func (term *terminal) link() string { return term.await(`http://\S+/auth\?\S+`) }

func (term *terminal) enter(text string) {
	_, err := term.keyboard.WriteString(text)
	require.NoError(term.t, err)
}

// unread returns the input that is left for the program.
func (term *terminal) unread() string {
	require.NoError(term.t, term.keyboard.Close())
	rest, err := io.ReadAll(term.stdin)
	require.NoError(term.t, err)
	return string(rest)
}

var errNoBrowser = errors.New("no browser")

func headless(t *testing.T) Config {
	c := newGoogle(t, behavior{}).config()
	c.OpenURL = func(string) error { return errNoBrowser }
	return c
}

func TestPaste(t *testing.T) {
	for name, copied := range map[string]func(string) string{
		"as it is":        func(s string) string { return s },
		"quoted, on CRLF": func(s string) string { return ` "` + s + "\" \r" },
		"with no scheme":  func(s string) string { return strings.TrimPrefix(s, "http://") },
	} {
		t.Run(name, func(t *testing.T) {
			c := headless(t)
			term := startSignIn(t.Context(), t, c)
			link := term.link()
			for _, wrong := range []string{"", "%zz", link, "http://127.0.0.1:1/?state=old&code=old"} {
				term.enter(wrong + "\n")
				term.await("not the address")
			}
			term.enter(copied(visitElsewhere(t, link)) + "\nyes\n")
			require.NoError(t, <-term.result)
			assert.FileExists(t, c.TokenFile)
			assert.Equal(t, "yes\n", term.unread())
		})
	}
}

func TestPasteWithoutALineBreak(t *testing.T) {
	term := startSignIn(t.Context(), t, headless(t))
	term.enter(visitElsewhere(t, term.link()))
	require.NoError(t, term.keyboard.Close())
	assert.NoError(t, <-term.result)
}

func TestBrowserAnsweringAtThePromptLeavesNoReadPending(t *testing.T) {
	term := startSignIn(t.Context(), t, headless(t))
	visit(t, term.link())
	term.await("Press Enter")
	term.enter("\n")
	require.NoError(t, <-term.result)
	term.enter("yes\n")
	assert.Equal(t, "yes\n", term.unread())
}

func TestNoBrowserAndNoInput(t *testing.T) {
	_, err := TokenSource(t.Context(), headless(t))
	assert.ErrorIs(t, err, ErrSignInRequired)
	assert.ErrorIs(t, err, errNoBrowser)
	assert.ErrorContains(t, err, "once in a terminal")
}

func TestCancelAtThePrompt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	term := startSignIn(ctx, t, headless(t))
	term.await("Paste the address")
	cancel()
	assert.ErrorIs(t, <-term.result, context.Canceled)
}
