// Webapprovals is a web service that stores an approval and answers it from a
// later request, once; see service.go. By default it plays a user of itself and
// ends. With -listen, or -live, it waits for your requests.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
)

func main() {
	address := flag.String("listen", "", "serve at this `address`, such as localhost:8080")
	example.Main(gmailmcp.ScopeModify, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
		session := rand.Text()
		handler := newHandler(map[string]*user{session: {client: client}})
		if *address == "" && !*example.Live {
			return play(handler, session, w)
		}
		return serve(ctx, handler, cmp.Or(*address, "localhost:8080"), session, w)
	}, gmailmcp.WithApprover(nil)) // With no approver, a question comes back in the error.
}

func serve(ctx context.Context, handler http.Handler, address, session string, w io.Writer) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	for _, request := range []string{"/send -d to=ADDRESS -d subject=Hello", "/approvals/ID -d choice=ALLOW_ONCE"} {
		example.Printf(w, "curl -H 'Authorization: Bearer %s' http://%s%s\n", session, listener.Addr(), request)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// newHandler serves the users by their session keys, which stand in for your sign-in.
func newHandler(users map[string]*user) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, handle func(*user, http.ResponseWriter, *http.Request)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			u := users[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
			if u == nil {
				http.Error(w, "sign in first", http.StatusUnauthorized)
				return
			}
			handle(u, w, r)
		})
	}
	route("POST /send", (*user).send)
	route("POST /approvals/{id}", (*user).answer)
	return http.MaxBytesHandler(mux, 1<<20)
}
