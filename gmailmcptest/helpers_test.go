package gmailmcptest_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

const (
	me, ann, bo = gmailmcptest.Account, "ann@example.com", "bo@example.com"

	inbox, unread, trash, spam = gmailmcp.LabelInbox, gmailmcp.LabelUnread, gmailmcp.LabelTrash, gmailmcp.LabelSpam
)

var pdf = gmailmcp.Attachment{Filename: "report.pdf", MIMEType: "application/pdf", Content: []byte("%PDF")}

func open(t *testing.T, opts ...option.ClientOption) (*gmailmcptest.Server, *gmailmcp.Client) {
	t.Helper()
	box := gmailmcptest.NewServer()
	t.Cleanup(box.Close)
	opts = append([]option.ClientOption{gmailmcp.WithLimiter(nil), gmailmcp.WithRetry(gmailmcp.RetryPolicy{MaxAttempts: 1})}, opts...)
	c, err := gmailmcp.NewClient(t.Context(), append(box.ClientOptions(), opts...)...)
	require.NoError(t, err)
	return box, c
}

// must is for calls whose failure would make the rest of a test meaningless.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func list(items ...string) []string { return items }
