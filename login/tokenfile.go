package login

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"
	"golang.org/x/oauth2"
)

const (
	formatVersion = 1

	lockTimeout = requestTimeout + 5*time.Second // outlasts the holder's refresh
	lockPoll    = 20 * time.Millisecond
)

// A grant is what a sign-in yields. The zero value means there was none.
type grant struct {
	Scopes       scopes    `json:"scopes"`
	RefreshToken string    `json:"refresh_token"`
	AccessToken  string    `json:"access_token"`
	Expiry       time.Time `json:"expiry"`
}

// newGrant reads a token reply, which may leave out scopes that are as asked.
func newGrant(t *oauth2.Token, asked scopes) grant {
	g := grant{asked, t.RefreshToken, t.AccessToken, t.Expiry}
	if granted, _ := t.Extra("scope").(string); granted != "" {
		g.Scopes = strings.Fields(granted)
	}
	return g
}

func (g grant) token() *oauth2.Token {
	return &oauth2.Token{TokenType: "Bearer", AccessToken: g.AccessToken, RefreshToken: g.RefreshToken, Expiry: g.Expiry}
}

// A record is the content of a token file.
type record struct {
	Version  int    `json:"version"`
	ClientID string `json:"client_id"`
	grant
}

// A tokenFile keeps one grant of one OAuth client.
type tokenFile struct {
	path     string
	clientID string
}

func locateTokenFile(path, clientID string) (tokenFile, error) {
	if path == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return tokenFile{}, fmt.Errorf("login: no place for the token file: %w; set Config.TokenFile", err)
		}
		path = filepath.Join(dir, "gmailmcp", url.QueryEscape(clientID)+".json")
	}
	// Every name of the file must lead to one lock, and a link must stay a link.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if target, err := os.Readlink(path); err == nil { // to a file that is not there yet
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	path, err := filepath.Abs(path) // the program may change directory
	return tokenFile{path, clientID}, err
}

// update replaces the saved grant with what change makes of it, while other
// processes wait. A file that cannot be understood is never replaced.
func (f tokenFile) update(ctx context.Context, change func(grant) (grant, error)) (grant, error) {
	lock, err := f.lock(ctx)
	if err != nil {
		return grant{}, fmt.Errorf("login: locking token file %s: %w", f.path, err)
	}
	defer lock.Close()

	old, err := f.load()
	if err != nil {
		return grant{}, fmt.Errorf("login: token file %s: %w; it was left as it is: name another file, or move it away to sign in again", f.path, err)
	}
	g, err := change(old)
	if err != nil || reflect.DeepEqual(g, old) {
		return old, err
	}
	if err := f.save(g); err != nil {
		return old, fmt.Errorf("login: saving token file %s: %w", f.path, err)
	}
	return g, nil
}

// lock takes a lock that the system frees if the process dies. It is on a file
// of its own because each save replaces the token file.
func (f tokenFile) lock(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(f.path + ".lock")
	_, err := lock.TryLockContext(ctx, lockPoll)
	return lock, err
}

func (f tokenFile) load() (grant, error) {
	r, err := readCredentials[record](f.path, kindToken)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return grant{}, nil
	case err != nil:
		return grant{}, err
	case r.ClientID == "" || r.RefreshToken == "":
		return grant{}, errors.New("it lacks a client_id or a refresh_token")
	case r.ClientID != f.clientID:
		return grant{}, fmt.Errorf("it belongs to OAuth client %q, not to %q", r.ClientID, f.clientID)
	}
	return r.grant, nil
}

func (f tokenFile) save(g grant) error {
	data, err := json.MarshalIndent(record{formatVersion, f.clientID, g}, "", "  ")
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(f.path, append(data, '\n'), 0o600)
}
