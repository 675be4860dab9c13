package outbox_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/outbox"
)

func letterWithFile() *gmailmcp.CreateDraftRequest {
	req := letter()
	req.Attachments = []gmailmcp.Attachment{{Filename: "a.txt", Content: []byte("a")}}
	return req
}

// This fails when a request gains a field that the fingerprint does not cover.
func TestAChangeToAnyFieldMakesAnotherMail(t *testing.T) {
	inWorld(t, func(w *world) {
		req := letterWithFile()
		w.send("key", req)
		for _, part := range []any{req, &req.Attachments[0]} {
			for field, value := range reflect.ValueOf(part).Elem().Fields() {
				before := reflect.ValueOf(value.Interface())
				value.Set(otherValue(w, value))
				_, err := w.out.Send(w.Context(), "key", req)
				assert.ErrorIs(w, err, outbox.ErrKeyReused, field.Name)
				value.Set(before)
			}
		}
		w.assertOnlyMail(w.send("key", req))
	})
}

func otherValue(w *world, v reflect.Value) reflect.Value {
	for _, other := range []any{"other", true, []string{"other@example.com"}, []byte("other"), []gmailmcp.Attachment{}} {
		if reflect.TypeOf(other) == v.Type() {
			return reflect.ValueOf(other)
		}
	}
	w.Fatalf("add a value of type %v", v.Type())
	return v
}

func TestAValueInAnotherFieldMakesAnotherMail(t *testing.T) {
	inWorld(t, func(w *world) {
		w.send("key", letter())
		blind, shifted := letter(), letter()
		blind.To, blind.Bcc = nil, blind.To
		shifted.Subject, shifted.Body = shifted.Subject+shifted.Body[:2], shifted.Body[2:]
		assert.ErrorIs(w, w.failToSend("key", blind), outbox.ErrKeyReused)
		assert.ErrorIs(w, w.failToSend("key", shifted), outbox.ErrKeyReused)
	})
}

func TestHowRecipientsAreWrittenDoesNotMatter(t *testing.T) {
	inWorld(t, func(w *world) {
		req := letter()
		req.To = []string{ann, "bo@example.com"}
		w.send("key", req)
		req.To, req.Cc = []string{"Bo Park <BO@example.com>; ann@example.com "}, []string{}
		w.assertOnlyMail(w.send("key", req))
	})
}
