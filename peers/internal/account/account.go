// Package account opens the mailbox that a program's flags name.
package account

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
	"gmailmcp.example/gmailmcp/gmailmcptest"
	"gmailmcp.example/gmailmcp/login"
	"gmailmcp.example/gmailmcp/mailtext"
)

var (
	secret = flag.String("secret", "", "use Gmail, with the OAuth client in this `file` from Google's console")
	mail   = flag.String("mail", "", "use the mail in this mbox `file`, in memory")
	write  = flag.Bool("write", false, "let the model change labels and write drafts")
)

// Answer parses the flags, and prints what ask makes of the request after them.
// Gmail's questions go to the terminal.
func Answer(ask func(ctx context.Context, tools *agent.Toolset, request string) (string, error)) {
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("give a request after the flags; -help lists them")
	}
	ctx := context.Background()
	tools, err := Toolset(ctx, gmailmcp.WithApprover(gmailmcp.TerminalApprover(os.Stdin, os.Stderr)))
	if err != nil {
		log.Fatal(err)
	}
	answer, err := ask(ctx, tools, strings.Join(flag.Args(), " "))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mailtext.Printable(answer)) // It can quote mail.
}

// Toolset returns the tools for the mailbox. The flags must have been parsed.
func Toolset(ctx context.Context, own ...option.ClientOption) (*agent.Toolset, error) {
	scope, access := gmailmcp.ScopeReadonly, agent.Access(0)
	if *write {
		scope, access = gmailmcp.ScopeModify, agent.Label|agent.Draft
	}
	opts, err := clientOptions(ctx, scope)
	if err != nil {
		return nil, err
	}
	client, err := gmailmcp.NewClient(ctx, append(opts, own...)...)
	if err != nil {
		return nil, err
	}
	return agent.New(client, agent.Options{Access: access}), nil
}

func clientOptions(ctx context.Context, scope string) ([]option.ClientOption, error) {
	if (*secret == "") == (*mail == "") {
		return nil, errors.New("give either -secret or -mail; -help lists the flags")
	}
	if *secret != "" {
		// Standard input may carry a protocol, so the sign-in must not read from it.
		config := login.Config{ClientSecretFile: *secret, Scopes: []string{scope}, Input: strings.NewReader("")}
		tokens, err := login.TokenSource(ctx, config)
		return []option.ClientOption{option.WithTokenSource(tokens)}, err
	}
	file, err := os.Open(*mail)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	box := gmailmcptest.NewServer()
	if _, err := box.AddMbox(file); err != nil {
		return nil, fmt.Errorf("%s: %w", *mail, err)
	}
	return append(box.ClientOptions(), gmailmcp.WithLimiter(nil)), nil
}
