package login_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"gmailmcp.example/gmailmcp/login"
)

// The first run opens the browser. Later runs use the token file.
func ExampleTokenSource() {
	ts, err := login.TokenSource(context.Background(), login.Config{ClientSecretFile: "client_secret.json"})
	if err != nil {
		log.Fatal(err)
	}
	// Give ts to gmailmcp.NewClient with option.WithTokenSource, or take tokens from it.
	token, err := ts.Token()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("valid until", token.Expiry)
}

// A scheduled job fails instead of waiting for a person who is not there.
func ExampleTokenSource_unattended() {
	_, err := login.TokenSource(context.Background(), login.Config{
		ClientSecretFile: "client_secret.json",
		TokenFile:        "/var/lib/triage/token.json",
		OpenURL:          func(string) error { return login.ErrSignInRequired },
	})
	if errors.Is(err, login.ErrSignInRequired) {
		log.Fatalf("sign in from a terminal, then run the job again: %v", err)
	}
}
