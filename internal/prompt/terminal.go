// Package prompt asks a person at a terminal to pick one of several options.
package prompt

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
)

var (
	// ErrRefused means that the person answered with an empty line.
	ErrRefused = errors.New("refused at the terminal")
	// ErrNoInput means that the input ended or failed before an answer came.
	ErrNoInput = errors.New("no answer could be read")
)

// typeAheadWait is long enough to read a line that was typed earlier, and too
// short for a person to notice.
const typeAheadWait = 50 * time.Millisecond

// A Terminal asks one question at a time. It is safe for concurrent use.
type Terminal struct {
	in         *bufio.Reader
	out        io.Writer
	isKeyboard bool          // false for a script, which may give its answers in advance
	lock       chan struct{} // a mutex that a context can stop waiting for

	// pendingRead gets the result of the read in progress, if there is one. A read
	// cannot be interrupted, so it outlives a cancelled question.
	pendingRead chan readResult
}

type readResult struct {
	line string
	err  error
}

// New returns a Terminal that writes questions to out and reads answers from in.
func New(in io.Reader, out io.Writer) *Terminal {
	return &Terminal{
		in:         bufio.NewReader(in),
		out:        out,
		isKeyboard: isCharacterDevice(in),
		lock:       make(chan struct{}, 1),
	}
}

func isCharacterDevice(in io.Reader) bool {
	file, ok := in.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// Ask shows q and returns the index of the option whose number is typed. It asks
// again after any other text, and ignores what was typed before the question.
// An empty line gives [ErrRefused], and the end of input [ErrNoInput].
func (t *Terminal) Ask(ctx context.Context, q Question) (int, error) {
	select {
	case t.lock <- struct{}{}:
		defer func() { <-t.lock }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}

	t.discardTypeAhead(ctx)
	if _, err := io.WriteString(t.out, q.format()); err != nil {
		return 0, err
	}
	for {
		if _, err := fmt.Fprintf(t.out, "Type a number from 1 to %d, or Enter to refuse: ", len(q.Options)); err != nil {
			return 0, err
		}
		line, err := t.readLine(ctx)
		if err != nil {
			fmt.Fprintln(t.out, "\nNot answered.")
			return 0, err
		}
		if line == "" {
			return 0, ErrRefused
		}
		if number, err := strconv.Atoi(line); err == nil && number >= 1 && number <= len(q.Options) {
			return number - 1, nil
		}
	}
}

// discardTypeAhead keeps a line that was typed before a question from answering it.
func (t *Terminal) discardTypeAhead(ctx context.Context) {
	if len(t.pendingRead) > 0 { // a late answer to a cancelled question
		t.pendingRead = nil
	}
	if !t.isKeyboard {
		return
	}
	for {
		briefly, cancel := context.WithTimeout(ctx, typeAheadWait)
		_, err := t.readLine(briefly)
		cancel()
		if err != nil {
			return
		}
	}
}

func (t *Terminal) readLine(ctx context.Context) (string, error) {
	if t.pendingRead == nil {
		result := make(chan readResult, 1)
		t.pendingRead = result
		go func() {
			line, err := t.in.ReadString('\n')
			result <- readResult{line: strings.TrimSpace(line), err: err}
		}()
	}
	select {
	case result := <-t.pendingRead:
		t.pendingRead = nil
		if result.err != nil && result.line == "" {
			return "", fmt.Errorf("%w: %w", ErrNoInput, result.err)
		}
		return result.line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
