// Serve puts a mailbox in memory on a loopback port, so that an agent in any
// language can be tested on it through a standard MCP client.
package main

import (
	"crypto/rand"
	"crypto/subtle"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func main() {
	flags := flag.NewFlagSet("serve", flag.ExitOnError)
	mail := flags.String("mail", "", example.MailUsage)
	port := flags.Uint("port", 0, "the `port` on 127.0.0.1 (default: a free one)")
	token := flags.String("bearer", "", "the `token` that clients must send (default: a random one)")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	if flags.NArg() > 0 {
		example.Fatal(fmt.Errorf("unexpected argument %q; -help lists the flags", flags.Arg(0)))
	}
	if *token == "" {
		*token = rand.Text()
	}
	example.Fatal(serve(*mail, *port, *token))
}

func serve(mail string, port uint, token string) error {
	box, err := example.OpenMailbox(mail, os.Stderr)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	fmt.Printf("URL: http://%s/mcp/v1\nAuthorization: Bearer %s\n", listener.Addr(), token)
	server := &http.Server{Handler: withToken(box, token), ReadHeaderTimeout: 10 * time.Second}
	return server.Serve(listener)
}

// withToken takes token in place of gmailmcptest.Token, which is public. The
// mail may be real, and any program on this machine can reach the port.
func withToken(box *gmailmcptest.Server, token string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := r.Header.Get("Authorization")
		r = r.Clone(r.Context())
		r.Header.Del("Authorization")
		if subtle.ConstantTimeCompare([]byte(given), []byte("Bearer "+token)) == 1 {
			r.Header.Set("Authorization", "Bearer "+gmailmcptest.Token)
		}
		box.ServeHTTP(w, r)
	})
}
