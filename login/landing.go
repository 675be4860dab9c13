package login

import (
	"context"
	_ "embed"
	"html/template"
	"net"
	"net/http"
	"strings"
	"time"
)

//go:embed landing.html
var landingHTML string

var landingTemplate = template.Must(template.New("landing").Parse(landingHTML))

// serve answers the browser's redirect on listener until stop is called.
func (in *signIn) serve(ctx context.Context, listener net.Listener) (stop func()) {
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// The request's own context would cancel the sign-in if the tab were closed.
			in.handleRedirect(ctx, r).write(w)
		}),
	}
	go server.Serve(listener) //nolint:errcheck // it returns when stopped
	return func() {
		// Let the page go out, but do not wait on the spare connections that browsers open.
		grace, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(grace)
		_ = server.Close()
	}
}

// handleRedirect completes the sign-in first, so that the page can show how it ended.
func (in *signIn) handleRedirect(ctx context.Context, r *http.Request) page {
	if !in.accept(ctx, r.URL.Query()) {
		return page{
			Status: http.StatusBadRequest,
			Title:  "This is not the current sign-in",
			Text:   "The program is still waiting. Use the newest link that it showed.",
		}
	}
	if in.err != nil {
		return page{
			Status: http.StatusForbidden,
			Title:  "Sign-in failed",
			Text:   "Nothing was saved. Return to the program to try again.",
			Detail: strings.TrimPrefix(in.err.Error(), "login: "),
		}
	}
	return page{Status: http.StatusOK, Title: "You are signed in", Text: "You can close this tab and return to the program."}
}

// A page is what the browser shows after the redirect.
type page struct {
	Status              int
	Title, Text, Detail string
}

func (p page) write(w http.ResponseWriter) {
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	h.Set("Cache-Control", "no-store") // the address holds the code
	w.WriteHeader(p.Status)
	_ = landingTemplate.Execute(w, p) // fails only if the browser has gone
}
