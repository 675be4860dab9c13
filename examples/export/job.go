package main

import (
	"context"
	"errors"
	"io"
	"slices"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
)

// A job is one run of an export.
type job struct {
	client *gmailmcp.Client
	out    *export
	plan   *plan
	save   func() error
	log    io.Writer
}

func (j *job) run(ctx context.Context) error {
	if err := j.retryFailed(ctx); err != nil {
		return err
	}
	if err := j.finishSearches(ctx); err != nil { // those that an earlier run left
		return err
	}
	j.plan.extend(j.out)
	return j.finishSearches(ctx)
}

func (j *job) retryFailed(ctx context.Context) error {
	for _, id := range slices.Clone(j.plan.Failed) {
		thread, err := j.client.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: id})
		switch {
		case errors.Is(err, gmailmcp.ErrNotFound): // It has been deleted.
		case err != nil:
			example.Printf(j.log, "missing thread %s: %v\n", id, err)
			continue
		default:
			if err := j.out.add(thread); err != nil {
				return err
			}
		}
		j.plan.Failed = slices.DeleteFunc(j.plan.Failed, func(failed string) bool { return failed == id })
	}
	return nil
}

func (j *job) finishSearches(ctx context.Context) error {
	for ; len(j.plan.Searches) > 0; j.plan.Searches = j.plan.Searches[1:] {
		if err := j.search(ctx, j.plan.Searches[0]); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) search(ctx context.Context, s *search) error {
	read := 0
	for thread, err := range j.client.FetchThreads(ctx, s.request(j.plan.Query, j.out)) {
		switch {
		case err == nil:
			if err := j.out.add(thread); err != nil {
				return err
			}
			s.reach(thread)
		case thread != nil:
			example.Printf(j.log, "missing thread %s: %v\n", thread.ID, err)
			if !slices.Contains(j.plan.Failed, thread.ID) {
				j.plan.Failed = append(j.plan.Failed, thread.ID)
			}
		case errors.Is(err, gmailmcp.ErrWithheld):
			example.Printf(j.log, "missing mail: %v\n", err)
		default:
			return err
		}
		if read++; read%100 == 0 {
			example.Printf(j.log, "%d threads so far\n", j.out.added)
			if err := j.save(); err != nil {
				return err
			}
		}
	}
	return nil
}
