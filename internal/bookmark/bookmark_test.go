package bookmark

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sample = Bookmark{
	Position: Position{
		Page:     "0871",
		Withheld: Counts{"SPAM": 1},
		Again:    true,
		Began:    time.Date(2027, time.January, 1, 9, 30, 0, 0, time.UTC),
		Resumed:  true,
	},
	Request:      Digest([]byte("a request")),
	FromTop:      true,
	Seen:         map[string]int64{"18c2f0a1b2c3d4e5": 2, "18c2f0a1b2c3d4e6": -1},
	Moved:        map[string]bool{"18c2f0a1b2c3d4e5": true},
	MostWithheld: Counts{"SPAM": 3},
}

const sampleVersion1 = "gmailmcp.1.H4sIAAAAAAAA_2yPTUrFQBCE71LrCfR0fO_F3nkAQTAguOvJ9CQB82My0UXI3SWCG3VbVH1VtWPW1iCg6ubh8NnnrrO3CNnx_PTwCPGHg7baj5C8bOYQrNURAia-FeQL8jXdS0lC9AqHxd43WzMEmigk1suVowZjhUNapqGe5h_UajaeTb5qOJH6wE0Z7-wCYfdbvEKKc8swfVj8P3RCvx1rfvnzozyOrwAAAP__IrvvV-0AAAA"

func TestABookmarkOpensAsItWasWrittenOrSaved(t *testing.T) {
	for _, token := range []string{sample.Token(), sampleVersion1, " " + sampleVersion1 + "\r\n"} {
		got, err := Parse(token)
		require.NoError(t, err)
		assert.Equal(t, sample, got)
	}
}

func TestNoPartOfABookmarkPassesForOne(t *testing.T) {
	for length := len(prefix); length < len(sampleVersion1); length++ {
		_, err := Parse(sampleVersion1[:length])
		assert.ErrorIs(t, err, errDamaged, length)
	}
	_, err := Parse(strings.Replace(sampleVersion1, ".1.", ".2.", 1))
	assert.ErrorContains(t, err, "newer release")
}

func TestAnIDTakesAboutFourteenBytes(t *testing.T) {
	const count = 4000
	random := rand.New(rand.NewPCG(1, 2))
	b := Bookmark{Seen: map[string]int64{}}
	for range count {
		b.Seen[fmt.Sprintf("%016x", random.Uint64())] = 1 + random.Int64N(5)
	}
	assert.InDelta(t, 14, float64(len(b.Token()))/count, 1)
}
