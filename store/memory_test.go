package store_test

import (
	"testing"

	"gmailmcp.example/gmailmcp/internal/storetest"
	"gmailmcp.example/gmailmcp/store"
)

func TestMemory(t *testing.T) {
	s := store.Memory()
	storetest.Run(t, s, s)
}

func BenchmarkMemory(b *testing.B) { storetest.Benchmark(b, store.Memory()) }
