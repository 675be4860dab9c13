package prompt

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var mayISend = Question{Heading: "Send it?", Options: []string{"Allow", "Refuse"}}

// askBriefly gives up after a second, and returns the error.
func askBriefly(t *testing.T, terminal *Terminal) error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := terminal.Ask(ctx, mayISend)
	return err
}

func TestOnlyANumberPicksAnOption(t *testing.T) {
	for input, want := range map[string]int{"1\n": 0, "\t2 \r\n": 1, "2": 1, "y\n0\n3\n2\n": 1} {
		got, err := New(strings.NewReader(input), io.Discard).Ask(t.Context(), mayISend)
		assert.NoError(t, err, "%q", input)
		assert.Equal(t, want, got, "%q", input)
	}
	for input, want := range map[string]error{"\n1\n": ErrRefused, "": ErrNoInput, "yes": ErrNoInput} {
		_, err := New(strings.NewReader(input), io.Discard).Ask(t.Context(), mayISend)
		assert.ErrorIs(t, err, want, "%q", input)
	}
}

func TestAQuestionThatCannotBeShownIsNotAnswered(t *testing.T) {
	screen, out := io.Pipe()
	screen.Close()
	assert.ErrorIs(t, askBriefly(t, New(strings.NewReader("1\n"), out)), io.ErrClosedPipe)
}

func TestOneQuestionIsAskedAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, keys := io.Pipe()
		var out strings.Builder
		terminal := New(in, &out)
		choices := make(chan int)
		for range 2 {
			go func() {
				choice, _ := terminal.Ask(t.Context(), mayISend)
				choices <- choice
			}()
		}
		for i, key := range []string{"1\n", "2\n"} {
			synctest.Wait()
			assert.Equal(t, i+1, strings.Count(out.String(), mayISend.Heading))
			assert.ErrorIs(t, askBriefly(t, terminal), context.DeadlineExceeded)
			_, _ = io.WriteString(keys, key)
			assert.Equal(t, i, <-choices)
		}
	})
}

func TestAnAnswerToACancelledQuestionDoesNotAnswerTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, keys := io.Pipe()
		terminal := New(in, io.Discard)
		assert.ErrorIs(t, askBriefly(t, terminal), context.DeadlineExceeded)

		_, _ = io.WriteString(keys, "1\n")
		synctest.Wait()
		keys.Close()
		assert.ErrorIs(t, askBriefly(t, terminal), ErrNoInput)
	})
}

func TestLinesTypedAtAKeyboardBeforeTheQuestionAreIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, keys := io.Pipe()
		terminal := New(in, io.Discard)
		terminal.isKeyboard = true
		go func() {
			_, _ = io.WriteString(keys, "1\n1\n")
			<-time.After(time.Second)
			_, _ = io.WriteString(keys, "2\n")
		}()
		choice, err := terminal.Ask(t.Context(), mayISend)
		require.NoError(t, err)
		assert.Equal(t, 1, choice)
	})
}

func TestAPipeIsNotAKeyboard(t *testing.T) {
	in, script, err := os.Pipe()
	require.NoError(t, err)
	defer in.Close()
	defer script.Close()
	assert.False(t, New(in, io.Discard).isKeyboard)
}
