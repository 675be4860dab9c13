package transport

import (
	"bufio"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// gzipUserAgent adds "gzip" to the user agent, without which Google's APIs do
// not compress a reply.
type gzipUserAgent struct{ next http.RoundTripper }

func (t gzipUserAgent) RoundTrip(r *http.Request) (*http.Response, error) {
	if agent := r.UserAgent(); !strings.Contains(agent, "gzip") {
		r = withHeader(r, "User-Agent", agent+" (gzip)")
	}
	return t.next.RoundTrip(r)
}

// withHeader returns a copy of r, since a RoundTripper must not change its request.
func withHeader(r *http.Request, name, value string) *http.Request {
	r = new(*r)
	r.Header = maps.Clone(r.Header)
	r.Header.Set(name, value)
	return r
}

// decompressor asks for gzip and unpacks it, as [http.Transport] would, but
// with a faster library.
type decompressor struct{ next http.RoundTripper }

// withDecompressor takes the unpacking over from a plain transport. Any other
// may look at replies, and expects them unpacked.
func withDecompressor(base http.RoundTripper) http.RoundTripper {
	if plain, ok := base.(*http.Transport); ok && !plain.DisableCompression {
		return decompressor{base}
	}
	return base
}

func (t decompressor) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Accept-Encoding") != "" { // Middleware has set it, and does its own unpacking.
		return t.next.RoundTrip(r)
	}
	resp, err := t.next.RoundTrip(withHeader(r, "Accept-Encoding", "gzip"))
	if err != nil || !strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") {
		return resp, err
	}
	resp.Body = &gzipBody{packed: resp.Body}
	resp.Header.Del("Content-Encoding")
	resp.Header.Del("Content-Length")
	resp.ContentLength, resp.Uncompressed = -1, true
	return resp, nil
}

// A gzipReader is costly to make, so it is reused.
type gzipReader struct {
	gzip.Reader
	input *bufio.Reader
}

var gzipReaders = sync.Pool{New: func() any { return &gzipReader{input: bufio.NewReaderSize(nil, 32<<10)} }}

// A gzipBody unpacks a reply as it is read. Close may interrupt a Read.
type gzipBody struct {
	packed io.ReadCloser

	mu     sync.Mutex
	reader *gzipReader // from the first Read until Close
	err    error
}

func (b *gzipBody) Read(p []byte) (n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reader == nil && b.err == nil {
		b.reader = gzipReaders.Get().(*gzipReader)
		b.reader.input.Reset(b.packed)
		b.err = b.reader.Reset(b.reader.input)
	}
	if b.err == nil {
		n, b.err = b.reader.Read(p)
	}
	return n, b.err
}

func (b *gzipBody) Close() error {
	err := b.packed.Close() // This ends a Read that holds the lock.
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reader != nil {
		b.reader.input.Reset(nil)
		gzipReaders.Put(b.reader)
	}
	b.reader, b.err = nil, http.ErrBodyReadAfterClose
	return err
}
