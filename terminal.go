package gmailmcp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp/internal/printable"
)

// TerminalApprover returns an [Approver] that writes one question at a time to
// out and reads the number of a choice from in. Mail is shown as text that
// cannot steer the terminal. An empty line denies the call, and lines typed
// before the question are ignored. At the end of input the call fails with
// [ErrApprovalRequired], to be answered some other way.
func TerminalApprover(in io.Reader, out io.Writer) Approver {
	return newTerminal(in, out).approve
}

func newTerminal(in io.Reader, out io.Writer) *terminal {
	t := &terminal{in: bufio.NewReader(in), out: out, turn: make(chan struct{}, 1)}
	if f, ok := in.(*os.File); ok {
		info, err := f.Stat()
		t.keyboard = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return t
}

type terminal struct {
	in       *bufio.Reader
	keyboard bool // and not a script, which may answer ahead
	out      io.Writer
	turn     chan struct{} // a lock that a context can give up on
	// reading is the read in progress. It outlives a cancelled question, since
	// a read cannot be interrupted.
	reading chan typed
}

type typed struct {
	line string
	err  error
}

func (t *terminal) approve(ctx context.Context, a *Approval) (Choice, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	t.discardEarlyInput(ctx)
	for prompt := describe(a); ; prompt = "" {
		if _, err := fmt.Fprintf(t.out, "%sType a number from 1 to %d, or Enter to refuse: ", prompt, len(a.Options)); err != nil {
			return "", err
		}
		line, err := t.readLine(ctx)
		if err != nil {
			fmt.Fprintln(t.out, "\nNot answered.")
			return "", err
		}
		if n, err := strconv.Atoi(line); err == nil && n >= 1 && n <= len(a.Options) {
			return a.Options[n-1].Choice, nil
		}
		if line == "" && a.offers(DenyOnce) {
			return DenyOnce, nil
		} else if line == "" {
			return "", ErrDenied
		}
	}
}

// discardEarlyInput keeps what was typed before a question from answering it.
func (t *terminal) discardEarlyInput(ctx context.Context) {
	if len(t.reading) > 0 {
		t.reading = nil
	}
	for more := t.keyboard; more; {
		moment, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		_, err := t.readLine(moment)
		more = err == nil
		cancel()
	}
}

// describe sets the mail off behind a bar, so that it cannot pose as an option.
func describe(a *Approval) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\nGmail asks before %s:\n", printable.Line(a.Tool))
	for paragraph := range strings.Lines(printable.Text(a.Question + "\n" + a.Detail)) {
		for _, line := range wrap(paragraph) {
			fmt.Fprintf(&b, "  | %s\n", line)
		}
	}
	for i, o := range a.Options {
		fmt.Fprintf(&b, "%d) %s\n", i+1, printable.Line(o.Title))
	}
	return b.String()
}

// wrap breaks lines before an 80-column terminal would, to the left of the bar.
// No character is wider than its bytes are many.
func wrap(paragraph string) (lines []string) {
	const width = 72
	rest := strings.Join(strings.Fields(paragraph), " ")
	for len(rest) > width {
		line := strings.ToValidUTF8(rest[:width], "")
		if space := strings.LastIndexByte(line, ' '); space > 0 {
			line = line[:space]
		}
		lines, rest = append(lines, line), strings.TrimPrefix(rest[len(line):], " ")
	}
	return append(lines, rest)
}

func (t *terminal) readLine(ctx context.Context) (string, error) {
	if t.reading == nil {
		reading := make(chan typed, 1)
		t.reading = reading
		go func() {
			line, err := t.in.ReadString('\n')
			reading <- typed{strings.TrimSpace(line), err}
		}()
	}
	select {
	case got := <-t.reading:
		if t.reading = nil; got.err != nil && got.line == "" {
			return "", fmt.Errorf("%w: %w", ErrApprovalRequired, got.err)
		}
		return got.line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
