package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"gmailmcp.example/gmailmcp/examples/internal/example"
)

// play asks for a mail to be sent, and then clicks "allow" twice.
func play(handler http.Handler, session string, w io.Writer) error {
	var asked question
	reply := post(handler, session, "/send", "to=bo@example.com&subject=Hello")
	if err := json.Unmarshal(reply.Body.Bytes(), &asked); err != nil {
		return errors.New(reply.Body.String())
	}
	example.Printf(w, "send: HTTP %d %s\n", reply.Code, asked.Question)
	example.Indent(w, "  ", asked.Detail)
	for _, click := range []string{"allow", "allow again"} {
		reply = post(handler, session, "/approvals/"+asked.ID, "choice=ALLOW_ONCE")
		example.Printf(w, "%s: HTTP %d %s\n", click, reply.Code, strings.TrimSpace(reply.Body.String()))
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
