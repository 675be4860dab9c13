package login

import (
	"errors"
	"fmt"

	"gmailmcp.example/gmailmcp/internal/confidential"
)

const newClientPage = "https://console.cloud.google.com/auth/clients"

// A client is a Desktop OAuth client, as its secret file describes it.
type client struct {
	ID       string `json:"client_id"`
	Secret   string `json:"client_secret"`
	AuthURL  string `json:"auth_uri"`
	TokenURL string `json:"token_uri"`
}

func readClient(path string) (client, error) {
	if path == "" {
		return client{}, errors.New("login: Config.ClientSecretFile is not set")
	}
	type secretFile struct {
		Installed client `json:"installed"`
	}
	f, err := readCredentials[secretFile](path, kindDesktopClient)
	if err == nil {
		err = f.Installed.validate()
	}
	if err != nil {
		return client{}, fmt.Errorf("login: client secret file %s: %w; sign-in needs the JSON of a Desktop OAuth client, from %s",
			path, err, newClientPage)
	}
	return f.Installed, nil
}

func (c client) validate() error {
	switch {
	case c.ID == "":
		return errors.New("it has no client_id")
	case !confidential.URL(c.AuthURL):
		return errors.New("its auth_uri is not an https address")
	case !confidential.URL(c.TokenURL):
		return errors.New("its token_uri is not an https address")
	}
	return nil
}
