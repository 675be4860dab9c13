package login

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"

	"gmailmcp.example/gmailmcp/internal/printable"
)

const pasteInstructions = `No browser opened here (%s).
Open this link in a browser on any machine:

%s

After you allow access, that browser may say that it cannot reach 127.0.0.1.
That is expected: copy the whole address from its address bar.
`

// paste asks for the address that the browser ended on, until the sign-in is done.
func (in *signIn) paste(ctx context.Context, link string, noBrowser error) error {
	in.printf(pasteInstructions, printable.Line(noBrowser.Error()), printable.Line(link))
	for {
		in.printf("\nPaste the address: ")
		line, err := in.awaitLine(ctx)
		if ctx.Err() != nil {
			in.printf("\n")
			return cancelledError(ctx)
		}
		if in.finished() {
			return nil
		}
		// Try the line before its error: the last one may have no line break.
		if in.accept(ctx, pastedQuery(line)) {
			return nil
		}
		if err != nil {
			in.printf("\n")
			return fmt.Errorf("no browser opened (%w) and no address was pasted (%w): run the program once in a terminal", noBrowser, err)
		}
		in.printf("That is not the address of this sign-in. It starts with %s and holds state= and code=.\n", in.oauth.RedirectURL)
	}
}

// awaitLine returns the next line of input.
//
// The browser may reach the loopback server after all, such as through a
// forwarded port. The person is then asked to press Enter, because a read from a
// terminal cannot be cancelled portably, and a pending one would swallow the
// answer to the program's next prompt.
func (in *signIn) awaitLine(ctx context.Context) (string, error) {
	type result struct {
		line string
		err  error
	}
	read := make(chan result, 1)
	go func() {
		line, err := readLine(in.config.Input)
		read <- result{line: line, err: err}
	}()
	answered := in.done
	for {
		select {
		case r := <-read:
			return r.line, r.err
		case <-ctx.Done():
			return "", ctx.Err()
		case <-answered:
			in.printf("\nThe browser has answered, so there is nothing to paste. Press Enter to go on. ")
			answered = nil
		}
	}
}

func (in *signIn) finished() bool {
	select {
	case <-in.done:
		return true
	default:
		return false
	}
}

// readLine does not buffer, because the input after the line belongs to the program.
func readLine(r io.Reader) (string, error) {
	var line []byte
	var b [1]byte
	for {
		if _, err := io.ReadFull(r, b[:]); err != nil {
			return string(line), err
		}
		if b[0] == '\n' {
			return string(line), nil
		}
		line = append(line, b[0])
	}
}

// pastedQuery takes an address as people copy it: with or without its scheme,
// quotes or stray spaces.
func pastedQuery(line string) url.Values {
	_, query, _ := strings.Cut(strings.Trim(line, " \t\r\"'<>#"), "?")
	values, _ := url.ParseQuery(query) // keeps the pairs that parse
	return values
}
