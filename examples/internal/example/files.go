package example

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"gmailmcp.example/gmailmcp/store"
)

// Store keeps records in dir if the program runs on Gmail. A trial keeps them in
// memory, so that it marks no real mail as done.
func Store(dir string) (store.Store, error) {
	if *Live {
		return store.Dir(dir)
	}
	return store.Memory(), nil
}

// OutputFile returns name on Gmail. It gives each other mailbox a file of its own,
// so that a trial is never mixed with real mail.
func OutputFile(name string) string {
	switch {
	case *Live:
		return name
	case *mailFile != "":
		return *mailFile + filepath.Ext(name)
	default:
		return filepath.Join(os.TempDir(), "gmailmcp-made-up"+filepath.Ext(name))
	}
}

// Lock waits until no other process on this machine holds the lock of that name.
func Lock(ctx context.Context, name string) (io.Closer, error) {
	lock := flock.New(filepath.Join(os.TempDir(), "gmailmcp-"+name+".lock"))
	_, err := lock.TryLockContext(ctx, time.Second)
	return lock, err
}
