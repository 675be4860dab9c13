package quota

import (
	"container/list"
	"context"
	"fmt"
	"time"
)

// A queue holds the waiting calls of one priority, first come, first served.
type queue struct {
	waiters list.List // of *waiter
	keep    reserve   // what its calls must leave unspent

	// forecast is the ledger as it will be when all the waiters have gone. It tells
	// a new call how long it would wait, and is nil until one needs to know.
	forecast *ledger
}

type waiter struct {
	ctx     context.Context
	units   int
	arrived time.Time
	result  chan error // gets one value: nil if the units were spent

	queue   *queue // nil once the waiter has left
	element *list.Element
}

// first returns the waiter at the front, or nil.
func (q *queue) first() *waiter {
	if q.isEmpty() {
		return nil
	}
	return q.waiters.Front().Value.(*waiter)
}

func (q *queue) isEmpty() bool { return q.waiters.Len() == 0 }

func (q *queue) push(now time.Time, call *waiter) {
	call.queue = q
	call.element = q.waiters.PushBack(call)
	if q.forecast != nil {
		q.plan(q.forecast, now, call)
	}
}

func (q *queue) remove(call *waiter) {
	q.waiters.Remove(call.element)
	call.queue = nil
}

// planAll adds each waiter to a forecast.
func (q *queue) planAll(forecast *ledger, now time.Time) {
	for e := q.waiters.Front(); e != nil; e = e.Next() {
		q.plan(forecast, now, e.Value.(*waiter))
	}
}

func (q *queue) plan(forecast *ledger, now time.Time, call *waiter) {
	forecast.spend(forecast.earliest(now, call.units, q.keep), call.units)
}

// checkDeadline returns an error if the call cannot wait until at.
func (call *waiter) checkDeadline(now, at time.Time) error {
	deadline, ok := call.ctx.Deadline()
	if !ok || !at.After(now) || at.Before(deadline) {
		return nil
	}
	return fmt.Errorf("the quota has room in %v, which is too late: %w", at.Sub(now).Round(time.Second), context.DeadlineExceeded)
}
