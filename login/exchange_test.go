package login

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEchoOfTheRequestShowsNoSecret(t *testing.T) {
	for place, echo := range map[string]func(w http.ResponseWriter, form string){
		"the description": func(w http.ResponseWriter, form string) { refuse(w, 400, "invalid_request", form) },
		"the code":        func(w http.ResponseWriter, form string) { refuse(w, 400, form, "") },
		"the status line": func(w http.ResponseWriter, form string) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, form+"\r\n\r\n")
		},
	} {
		g := newGoogle(t, behavior{token: func(w http.ResponseWriter, r *http.Request) {
			form, _ := io.ReadAll(r.Body)
			echo(w, string(form))
		}})
		c := client{ID: testClientID, Secret: testSecret, TokenURL: g.URL + "/token"}
		_, err := c.refresh(t.Context(), grant{RefreshToken: "1//sample-refresh"})
		require.ErrorContains(t, err, "refresh_token=[hidden]", place)
		assert.NotContains(t, err.Error(), testSecret, place)
	}
}
