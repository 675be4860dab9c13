package record_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/internal/record"
	"gmailmcp.example/gmailmcp/internal/storetest"
	"gmailmcp.example/gmailmcp/store"
)

type tally struct {
	Count int `json:"count"`
}

func newTally() record.Record[tally] {
	return record.Record[tally]{Store: store.Memory(), Key: "tally", Version: 2, Validate: func(t tally) error {
		if t.Count < 0 {
			return errors.New("the count is negative")
		}
		return nil
	}}
}

func add(n int) func(*tally) error {
	return func(t *tally) error {
		t.Count += n
		return nil
	}
}

func TestTheZeroValueIsNoRecord(t *testing.T) {
	r := newTally()
	require.NoError(t, r.Update(t.Context(), add(3)))
	assert.JSONEq(t, `{"version":2,"data":{"count":3}}`, string(storetest.Get(t, r.Store, r.Key)))
	require.NoError(t, r.Update(t.Context(), add(-3)))
	assert.Nil(t, storetest.Get(t, r.Store, r.Key))
}

func TestAnEarlierVersionOpens(t *testing.T) {
	r := newTally()
	storetest.Put(t, r.Store, r.Key, []byte(`{"data": {"count": 1}, "version": 1}`))
	require.NoError(t, r.Update(t.Context(), add(1)))
	assert.JSONEq(t, `{"version":2,"data":{"count":2}}`, string(storetest.Get(t, r.Store, r.Key)))
}

func TestADamagedOrNewerRecordIsRefusedAndKept(t *testing.T) {
	for stored, want := range map[string]string{
		``:                                   "damaged",
		"\x00\x00":                           "damaged",
		`{"version":2,"data":{"cou`:          "damaged",
		`{"version":2,"data":{"count":1}}x`:  "damaged",
		`{"version":2,"data":{"cpunt":1}}`:   "damaged",
		`{"version":2,"data":{"count":"1"}}`: "damaged",
		`{"version":2,"data":{"count":-1}}`:  "damaged: the count is negative",
		`{"version":2}`:                      "damaged: it has no data",
		`{"data":{"count":1}}`:               "damaged: it has no format version",
		`null`:                               "damaged: it has no format version",
		`{"version":3,"data":{"count":1}}`:   "version 3, which needs a newer release",
		`{"data":["other"],"version":3}`:     "version 3, which needs a newer release",
	} {
		r := newTally()
		storetest.Put(t, r.Store, r.Key, []byte(stored))
		err := r.Update(t.Context(), add(1))
		assert.ErrorContains(t, err, want, stored)
		assert.ErrorContains(t, err, `"tally"`, stored)
		assert.Equal(t, []byte(stored), storetest.Get(t, r.Store, r.Key))
	}
}
