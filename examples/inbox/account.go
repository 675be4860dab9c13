package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
	"gmailmcp.example/gmailmcp/login"
	"gmailmcp.example/gmailmcp/mailtext"
)

var (
	mail   = flag.String("mail", "", "read this mbox or .eml `file`, not a made-up mailbox")
	live   = flag.Bool("live", false, "read your Gmail account")
	secret = flag.String("secret", "client_secret.json", "with -live, the OAuth client's `file` from Google's console")
	token  = flag.String("token", "", "with -live, the `file` that keeps the sign-in (default: in your configuration folder)")
)

// account returns the options that reach Gmail, or a mailbox in memory.
func account(ctx context.Context) ([]option.ClientOption, error) {
	if flag.NArg() > 0 || *live && *mail != "" {
		return nil, errors.New("give -mail FILE or -live, not both, and no other argument")
	}
	if *live {
		config := login.Config{ClientSecretFile: *secret, TokenFile: *token, Scopes: []string{gmailmcp.ScopeReadonly}}
		tokens, err := login.TokenSource(ctx, config)
		return []option.ClientOption{option.WithTokenSource(tokens)}, err
	}
	box := gmailmcptest.NewServer()
	if *mail != "" {
		return box.ClientOptions(), load(box, *mail)
	}
	fmt.Fprintln(os.Stderr, "This is a made-up mailbox. For your own mail, give -mail FILE or -live.")
	box.AddMessage(gmailmcp.Message{Sender: "billing@paper.example", Subject: "Invoice 1042", PlaintextBody: "It is due on Monday."})
	box.AddMessage(gmailmcp.Message{Sender: "Zoë <zoe@example.com>", Subject: "Café on Friday?", PlaintextBody: "Is ten too early?"})
	return box.ClientOptions(), nil
}

// load fails only if it finds no mail at all.
func load(box *gmailmcptest.Server, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if strings.EqualFold(filepath.Ext(path), ".eml") {
		_, err := box.AddEML(file)
		return err
	}
	added, err := box.AddMbox(file)
	if added == 0 {
		return errors.Join(fmt.Errorf("%s holds no mail", path), err)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, mailtext.Printable(err.Error()))
	}
	return nil
}
