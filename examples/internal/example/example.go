// Package example is what the example programs share: the switch between a
// made-up mailbox, exported mail and Gmail, and a safe way to print mail.
package example

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/printable"
	"gmailmcp.example/gmailmcp/login"
)

var (
	// Live says that the program runs on Gmail.
	Live = flag.Bool("live", false, "use your Gmail account, not a made-up mailbox")

	mailFile = flag.String("mail", "", MailUsage)
	secret   = flag.String("secret", "client_secret.json", "with -live, the OAuth client's `file` from Google's console")
	token    = flag.String("token", "", "with -live, the `file` that keeps the sign-in (default: in your configuration folder)")
)

// MailUsage describes the flag -mail.
const MailUsage = "use the mail in this mbox or .eml `file`, not a made-up mailbox; the file is only read"

// Main parses the flags and calls run with a client that has the given scope.
// Approvals are asked for on the terminal, unless opts say otherwise.
func Main(scope string, run func(context.Context, *gmailmcp.Client, io.Writer) error, opts ...option.ClientOption) {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	client, err := open(ctx, scope, opts)
	if err == nil {
		err = run(ctx, client, os.Stdout)
	}
	stop()
	if err != nil {
		Fatal(err)
	}
}

// Fatal prints an error, which may quote mail, and ends the program.
func Fatal(err error) {
	fmt.Fprintln(os.Stderr, printable.Text(err.Error()))
	os.Exit(1)
}

func open(ctx context.Context, scope string, own []option.ClientOption) (*gmailmcp.Client, error) {
	if flag.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q; -help lists the flags", flag.Arg(0))
	}
	opts, err := account(ctx, scope)
	if err != nil {
		return nil, err
	}
	if scope == gmailmcp.ScopeReadonly {
		opts = append(opts, gmailmcp.WithReadOnly())
	}
	approver := gmailmcp.TerminalApprover(os.Stdin, os.Stderr)
	opts = append(opts, gmailmcp.WithApplication("gmailmcp examples", "1"), gmailmcp.WithApprover(approver))
	return gmailmcp.NewClient(ctx, append(opts, own...)...)
}

func account(ctx context.Context, scope string) ([]option.ClientOption, error) {
	if *Live && *mailFile != "" {
		return nil, errors.New("give -live or -mail, not both")
	}
	if *Live {
		tokens, err := login.TokenSource(ctx, login.Config{ClientSecretFile: *secret, TokenFile: *token, Scopes: []string{scope}})
		return []option.ClientOption{option.WithTokenSource(tokens)}, err
	}
	box, err := OpenMailbox(*mailFile, os.Stderr)
	if err != nil {
		return nil, err
	}
	box.RequireApproval("send_message")
	// A mailbox in memory has no quota to wait for.
	return append(box.ClientOptions(), gmailmcp.WithLimiter(nil)), nil
}

// Printf is [fmt.Fprintf] for mail: each string argument stays on its line and
// cannot steer the terminal.
func Printf(w io.Writer, format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = printable.Line(s)
		}
	}
	fmt.Fprintf(w, format, args...)
}

// Indent prints several lines of mail, each behind prefix.
func Indent(w io.Writer, prefix, text string) {
	for line := range strings.Lines(printable.Text(text)) {
		fmt.Fprintln(w, prefix+strings.TrimSuffix(line, "\n"))
	}
}
