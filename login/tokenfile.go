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
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"
)

const (
	formatVersion = 1

	lockTimeout = requestTimeout + 5*time.Second // longer than another process holds the lock to refresh
	lockPoll    = 20 * time.Millisecond
)

// A record is the content of a token file.
type record struct {
	Version  int    `json:"version"`
	ClientID string `json:"client_id"`
	grant
}

func (r record) validate(clientID string) error {
	if r.ClientID == "" || r.RefreshToken == "" {
		return errors.New("it lacks a client_id or a refresh_token")
	}
	if r.ClientID != clientID {
		return fmt.Errorf("it belongs to OAuth client %q, not to %q", r.ClientID, clientID)
	}
	return nil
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
	path, err := filepath.Abs(followLink(path)) // The program may change directory.
	return tokenFile{path: path, clientID: clientID}, err
}

// followLink returns the file that path leads to, which need not exist yet. All
// the names of a file must share one lock, and a save must not replace a link.
func followLink(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	target, err := os.Readlink(path)
	if err != nil {
		return path
	}
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(filepath.Dir(path), target)
}

// replace saves the grant of a new sign-in. It never overwrites a file that it
// cannot understand.
func (f tokenFile) replace(ctx context.Context, g grant) error {
	lock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := f.load(); err != nil {
		return err
	}
	return f.save(g)
}

// lock takes a lock that the system frees if the process dies. It is on a file
// of its own because each save replaces the token file.
func (f tokenFile) lock(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, fmt.Errorf("login: making the directory of token file %s: %w", f.path, err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(f.path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("login: locking token file %s: %w", f.path, err)
	}
	return lock, nil
}

// load returns the saved grant, or the zero grant if there is no file.
func (f tokenFile) load() (grant, error) {
	r, err := readCredentials[record](f.path, kindToken)
	if errors.Is(err, fs.ErrNotExist) {
		return grant{}, nil
	}
	if err == nil {
		err = r.validate(f.clientID)
	}
	if err != nil {
		return grant{}, fmt.Errorf("login: token file %s: %w; it was left as it is: name another file, or move it away to sign in again", f.path, err)
	}
	return r.grant, nil
}

// save writes the file. The caller holds the lock.
func (f tokenFile) save(g grant) error {
	data, err := json.MarshalIndent(record{Version: formatVersion, ClientID: f.clientID, grant: g}, "", "  ")
	if err != nil {
		return err
	}
	if err := atomicwriter.WriteFile(f.path, append(data, '\n'), 0o600); err != nil {
		return fmt.Errorf("login: saving token file %s: %w", f.path, err)
	}
	return nil
}
