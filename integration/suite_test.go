// Package integration_test checks each guess that the client makes about the
// endpoint. It runs on gmailmcptest and, with the build tag live, on Google's.
package integration_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A check tests one guess.
type check struct {
	name, guess phrase
	// affects is what goes wrong, or changes, if the guess is wrong.
	affects phrase
	run     func(*session) outcome
}

// allChecks is in the order of running. The first proves the sign-in, the
// unattended search comes before anyone can answer "always", and the last ones
// judge what the others saw.
func allChecks() []check {
	return slices.Concat(envelopeChecks, readChecks, draftChecks, sendChecks, labelChecks, searchChecks(), refusalChecks, approvalChecks)
}

// A phrase is text for the report. A constant converts to it by itself and a
// variable does not, so the compiler keeps the endpoint's text out.
type phrase string

// with fills a phrase in. Only numbers and phrases can go into it.
func with[T int | phrase](format phrase, values ...T) phrase {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	return phrase(fmt.Sprintf(string(format), args...))
}

func join(phrases []phrase, separator phrase) phrase {
	texts := make([]string, len(phrases))
	for i, p := range phrases {
		texts[i] = string(p)
	}
	return phrase(strings.Join(texts, string(separator)))
}

const (
	holds   phrase = "ok"
	wrong   phrase = "WRONG"
	stopped phrase = "ERROR" // a call that the check needs failed
	skipped phrase = "skipped"
)

// An outcome is one of those statuses, and what was seen.
type outcome struct{ status, seen phrase }

func held(seen phrase) outcome   { return outcome{status: holds, seen: seen} }
func failed(seen phrase) outcome { return outcome{status: wrong, seen: seen} }

// expect holds if ok, and else reports what was seen instead.
func expect(ok bool, instead phrase) outcome {
	if !ok {
		return failed(instead)
	}
	return held("")
}

// skip ends the check, from any depth, as testing.T.Skip ends a test.
func skip(why phrase) { panic(outcome{status: skipped, seen: why}) }

// succeed ends the check if a call that it needs failed.
func succeed(err error) {
	if err != nil {
		panic(outcome{status: stopped, seen: describe(err)})
	}
}

func must[T any](value T, err error) T {
	succeed(err)
	return value
}

// attempt keeps a panic's value out of the report, since it might hold mail.
func attempt(s *session, run func(*session) outcome) (result outcome) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case outcome:
			result = cause
		default:
			result = outcome{status: stopped, seen: "a reply lacked something that the check relies on"}
		}
	}()
	return run(s)
}

// runChecks gives up if the first check cannot make its call, since no other could.
func runChecks(ctx context.Context, tb testing.TB, e endpoint, checks []check) report {
	s := newSession(ctx, tb, e)
	r := report{writes: e.account != "", checks: len(checks)}
	for i, c := range checks {
		result := attempt(s, c.run)
		r.rows = append(r.rows, row{check: c, outcome: result})
		if i == 0 && result.status == stopped {
			break
		}
	}
	r.leftBehind = s.cleanUp()
	r.usage = s.usage()
	return r
}
