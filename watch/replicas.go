package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gmailmcp.example/gmailmcp/internal/lease"
	"gmailmcp.example/gmailmcp/store"
)

// leaseTerm is how long a watcher that was killed keeps others waiting. It is a
// variable so that tests can change it.
var leaseTerm = time.Minute

var (
	errLeaseLost = errors.New("this replica could not renew its lease, and has stopped until it gets it again")
	errNameInUse = errors.New("another watcher has this name; give each account and job its own Options.Name")
)

// acquire outwaits a holder that was killed, and returns errNameInUse for a live one.
func acquire(ctx context.Context, s store.Store, name string) (*lease.Held[progress], error) {
	giveUpAt := time.Now().Add(2 * leaseTerm)
	return lease.Acquire(ctx, progressRecord(s, name), leaseTerm, func(progress) error {
		if time.Now().After(giveUpAt) {
			return fmt.Errorf("name %q: %w", name, errNameInUse)
		}
		return nil
	})
}

// acquireAsReplica waits for a live holder too. It reports that wait, since the
// holder may be another job or account that was given the same name by mistake.
func acquireAsReplica(ctx context.Context, s store.Store, o Options) (*lease.Held[progress], error) {
	held, err := acquire(ctx, s, o.Name)
	if !errors.Is(err, errNameInUse) {
		return held, err
	}
	o.Report(fmt.Errorf("watch: this watcher waits as a replica: %w", err))
	return lease.Acquire(ctx, progressRecord(s, o.Name), leaseTerm, nil)
}

// hold does the work until it ends or the lease is lost, and then releases the lease.
func (w *watcher) hold(work func(*watcher, context.Context) error) (err error) {
	defer func() {
		if w.held.Lost() {
			err = errLeaseLost
		}
		// This write records a message whose handler returned after ctx had ended.
		failure := w.held.Release()
		if failure == nil || errors.Is(failure, lease.ErrLost) {
			return
		}
		failure = fmt.Errorf("saving its progress failed: %w", failure)
		if err != nil {
			failure = fmt.Errorf("%v; %w", err, failure) //nolint:errorlint // The failure must not pass for a clean stop.
		}
		err = failure
	}()
	return work(w, w.held.Context())
}
