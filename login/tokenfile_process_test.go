package login

import (
	"context"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const refreshesVariable = "LOGIN_TEST_REFRESHES"

// TestMain lets the test binary double as another program that shares the token file.
func TestMain(m *testing.M) {
	refreshes, err := strconv.Atoi(os.Getenv(refreshesVariable))
	if err != nil {
		os.Exit(m.Run())
	}
	for range refreshes {
		_, err := TokenSource(context.Background(), Config{
			ClientSecretFile: os.Args[1],
			TokenFile:        os.Args[2],
			OpenURL:          func(string) error { return ErrSignInRequired },
		})
		if err != nil {
			log.Fatal(err)
		}
	}
}

func startProcess(t *testing.T, c Config, refreshes int) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], c.ClientSecretFile, c.TokenFile)
	cmd.Env = append(os.Environ(), refreshesVariable+"="+strconv.Itoa(refreshes))
	cmd.Stderr = os.Stderr
	require.NoError(t, cmd.Start())
	return cmd
}

func crash(t *testing.T, cmd *exec.Cmd) {
	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
}

// Each refresh token works once here, so one lost update would end both processes.
func TestTwoProcessesTakeTurns(t *testing.T) {
	g := newGoogle(t, behavior{shortLived: true, rotate: true})
	c := g.signedIn()
	first, second := startProcess(t, c, 40), startProcess(t, c, 40)
	assert.NoError(t, first.Wait())
	assert.NoError(t, second.Wait())
	assert.Equal(t, counts{signIns: 1, refreshes: 80}, g.counts())
}

func TestCrashWhileHoldingTheLock(t *testing.T) {
	g, c, ts := expiredSource(t)
	refreshing := make(chan struct{})
	g.behave(behavior{token: func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // until then the server does not notice a hang-up
		close(refreshing)
		<-r.Context().Done()
	}})
	cmd := startProcess(t, c, 1)
	<-refreshing
	crash(t, cmd)

	g.behave(behavior{})
	_, err := ts.Token()
	assert.NoError(t, err)
}

// What a reader sees at any instant is what a crash at that instant would leave.
func TestFileIsWholeAtEveryInstant(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a reader without the lock blocks the rename")
	}
	_, c, ts := expiredSource(t)
	cmd := startProcess(t, c, 1e6)
	deadline := time.Now().Add(time.Minute)
	for seen := map[string]bool{}; len(seen) < 30; {
		seen[saved(t, c.TokenFile).AccessToken] = true
		require.True(t, time.Now().Before(deadline), "the other process stopped writing")
	}
	crash(t, cmd)
	_, err := ts.Token()
	assert.NoError(t, err)
}
