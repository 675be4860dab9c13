package login

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDefaultBrowser(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("stands in for xdg-open")
	}
	for want, tc := range map[string]struct{ ssh, display, launcher string }{
		"browser that just opened": {"", ":0", `case "$1" in http://127.0.0.1*) exit 0;; esac; exit 1`},
		"exit status 3":            {"", ":0", "exit 3"},
		"no display":               {"", "", "exit 0"},
		"SSH session":              {"set", ":0", "exit 0"},
	} {
		t.Run(want, func(t *testing.T) {
			bin := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(bin, "xdg-open"), []byte("#!/bin/sh\n"+tc.launcher), 0o700))
			t.Setenv("PATH", bin)
			t.Setenv("SSH_CONNECTION", tc.ssh)
			t.Setenv("DISPLAY", tc.display)
			t.Setenv("WAYLAND_DISPLAY", "")
			c := newGoogle(t, behavior{}).config()
			c.OpenURL = nil

			term := startSignIn(t.Context(), t, c)
			words := strings.Fields(term.await(`(?s)` + want + `.*/auth\?\S+`))
			visit(t, words[len(words)-1])
			term.enter("\n")
			assert.NoError(t, <-term.result)
		})
	}
}
