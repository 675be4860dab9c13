package login

import (
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/pkg/browser"

	"gmailmcp.example/gmailmcp/internal/printable"
)

// launchWait is how long to wait for a browser's launcher to report a failure.
// Some launchers run for as long as the browser does.
const launchWait = 2 * time.Second

// open shows the sign-in page at link. By default it prints why a sign-in is
// needed and starts the browser.
func (in *signIn) open(link string, reason error) error {
	if in.config.OpenURL != nil {
		return in.config.OpenURL(link)
	}
	in.printf("%v\n", reason)
	if err := launchBrowser(link); err != nil {
		return err
	}
	in.printf("Sign in with the browser that just opened, or open this link on this machine:\n\n%s\n\n", printable.Line(link))
	return nil
}

func launchBrowser(link string) error {
	// In both cases a launcher can report success with nothing for the person to see.
	switch {
	case os.Getenv("SSH_CONNECTION") != "":
		return errors.New("this is an SSH session")
	case runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "":
		return errors.New("there is no display")
	}
	exited := make(chan error, 1)
	go func() { exited <- browser.OpenURL(link) }()
	select {
	case err := <-exited:
		return err
	case <-time.After(launchWait):
		return nil
	}
}
