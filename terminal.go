package gmailmcp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"gmailmcp.example/gmailmcp/internal/printable"
)

// TerminalApprover returns an [Approver] that writes one question at a time to
// out and reads the number of a choice from in. Mail is shown as text that
// cannot steer the terminal. An empty line denies the call. At the end of input
// the call fails with [ErrApprovalRequired], to be answered some other way.
func TerminalApprover(in io.Reader, out io.Writer) Approver {
	t := &terminal{in: bufio.NewReader(in), out: out, turn: make(chan struct{}, 1)}
	return t.approve
}

type terminal struct {
	in   *bufio.Reader
	out  io.Writer
	turn chan struct{} // a lock that a context can give up on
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
	if len(t.reading) > 0 { // It was typed for a question that has gone.
		t.reading = nil
	}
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

// describe sets the mail off behind a bar, so that it cannot pose as an option.
func describe(a *Approval) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\nGmail asks before %s: %s\n", printable.Line(a.Tool), printable.Line(a.Question))
	for line := range strings.Lines(printable.Text(a.Detail)) {
		fmt.Fprintf(&b, "  | %s\n", strings.TrimSuffix(line, "\n"))
	}
	for i, o := range a.Options {
		fmt.Fprintf(&b, "%d) %s\n", i+1, printable.Line(o.Title))
	}
	return b.String()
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
