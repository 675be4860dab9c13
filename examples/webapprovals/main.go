// Webapprovals is a web service that stores an approval and answers it from a
// later request, once; see service.go. By default it plays a user of itself and
// ends. With -listen, or -live, it waits for your requests.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
)

func main() {
	address := flag.String("listen", "", "serve at this `address`, such as localhost:8080")
	example.Main(gmailmcp.ScopeModify, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
		session := rand.Text()
		handler := (&service{clients: map[string]*gmailmcp.Client{session: client}}).handler()
		if *address == "" && !*example.Live {
			return play(handler, session, w)
		}
		return serve(ctx, handler, cmp.Or(*address, "localhost:8080"), session, w)
	}, gmailmcp.WithApprover(nil))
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

// play asks for a mail to be sent, and then clicks "allow" twice.
func play(handler http.Handler, session string, w io.Writer) error {
	var asked question
	reply := post(handler, session, "/send", "to=bo@example.com&subject=Hello")
	if err := json.Unmarshal(reply.Body.Bytes(), &asked); err != nil {
		return errors.New(reply.Body.String())
	}
	example.Printf(w, "send:  %d %s %s\n", reply.Code, asked.Question, asked.Detail)
	for range 2 {
		reply = post(handler, session, "/approvals/"+asked.ID, "choice=ALLOW_ONCE")
		example.Printf(w, "allow: %d %s\n", reply.Code, strings.TrimSpace(reply.Body.String()))
	}
	return nil
}

func post(handler http.Handler, session, path, form string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(form))
	r.Header.Set("Authorization", "Bearer "+session)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, r)
	return reply
}
