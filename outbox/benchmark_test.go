package outbox_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/internal/outboxtest"
	"gmailmcp.example/gmailmcp/store"
)

func BenchmarkOnMemory(b *testing.B) { outboxtest.Benchmark(b, store.Memory()) }

func BenchmarkOnDir(b *testing.B) {
	s, err := store.Dir(b.TempDir())
	require.NoError(b, err)
	outboxtest.Benchmark(b, s)
}
