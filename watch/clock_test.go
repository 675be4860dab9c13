package watch

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestAWrongLocalClockMissesNothing(t *testing.T) {
	for _, ahead := range []time.Duration{10 * time.Minute, 9 * time.Hour, -9 * time.Hour} {
		inWorld(t, func(t *testing.T, w *world) {
			w.options.RequestsPerDay = 1000
			var want []string
			for range 3 {
				stop := w.start()
				for range 8 {
					want = append(want, w.add(gmailmcp.Message{InternalDate: time.Now().Add(-ahead)}))
					pass(17 * time.Minute)
				}
				stop()
			}
			assert.Equal(t, want, w.got(), "ahead by %v", ahead)
		})
	}
}

func TestAClockThatIsAheadMissesNothingInAnEmptyMailbox(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.box = gmailmcptest.NewServer()
		defer w.box.Close()
		w.connect()
		defer w.start()()
		want := []string{w.add(gmailmcp.Message{InternalDate: time.Now().Add(-9 * time.Hour)})}
		pass(5 * time.Minute)
		assert.Equal(t, want, w.got())
	})
}

func TestMailWithADateInTheFutureSettlesNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		defer w.start()()
		want := []string{w.add(gmailmcp.Message{InternalDate: time.Now().Add(1000 * day)})}
		pass(2 * time.Hour)
		want = append(want, w.mail())
		pass(2 * time.Hour)
		assert.Equal(t, want, w.got())
	})
}
