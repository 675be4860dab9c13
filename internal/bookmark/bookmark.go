// Package bookmark writes the state of a loop that ended early as a page token.
//
// The endpoint's own token names only a page. A loop that went on from it would
// repeat the start of that page, and miss what has since moved above it.
package bookmark

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// A Bookmark is where a loop stopped.
type Bookmark struct {
	Position
	// Request is the [Digest] of the request that the loop is for.
	Request string `json:"request"`
	// FromTop means that the loop began at the top, and so should yield all that it has not seen.
	FromTop bool `json:"fromTop,omitzero"`
	// Seen has the version of each item not to yield again, by id.
	Seen map[string]int64 `json:"seen,omitempty"`
	// Moved has the ids that the unfinished pass found new or changed.
	Moved map[string]bool `json:"moved,omitempty"`
	// Failed has the ids of the threads that a run could not read.
	Failed map[string]bool `json:"failed,omitempty"`
	// MostWithheld is the most that any pass has counted.
	MostWithheld Counts `json:"mostWithheld,omitempty"`
}

// Counts are of withheld items, by reason.
type Counts map[string]int

// A Position is a page within a pass of a loop.
type Position struct {
	// Page is the endpoint's token, or empty for the top.
	Page string `json:"page,omitzero"`
	// Withheld is what the pages above it counted.
	Withheld Counts `json:"withheld,omitempty"`
	// Anchor, if set, is the page above it, which held items that the loop has seen.
	Anchor *Anchor `json:"anchor,omitzero"`
	// Unread, if the loop stopped within this page, is the id of the item at which it did.
	Unread string `json:"unread,omitzero"`
	// Again means that a first pass has reached the end, and this one looks for what moved.
	Again bool `json:"again,omitzero"`
	// Began is when the loop's first run began.
	Began time.Time `json:"began"`
	// Resumed means that this is a later run.
	Resumed bool `json:"-"`
}

// An Anchor has the Page and Withheld of an earlier position.
type Anchor struct {
	Page     string `json:"page,omitzero"`
	Withheld Counts `json:"withheld,omitempty"`
}

// Top returns the first page of the same pass.
func (p Position) Top() Position {
	p.Page, p.Withheld, p.Anchor, p.Unread = "", nil, nil, ""
	return p
}

// Back returns the place to try if this one is lost: the anchor, if the loop has
// yet to try it, and otherwise the top.
func (p Position) Back() Position {
	if p.Anchor == nil || p.Unread == "" {
		return p.Top()
	}
	return p.AtAnchor()
}

// AtAnchor returns the position of the anchor, which must be set.
func (p Position) AtAnchor() Position {
	p.Page, p.Withheld, p.Unread = p.Anchor.Page, p.Anchor.Withheld, ""
	return p
}

// Digest names a request without showing its query.
func Digest(request []byte) string {
	sum := sha256.Sum256(request)
	return hex.EncodeToString(sum[:8])
}

const (
	// prefix tells a bookmark from the endpoint's token. Programs store bookmarks,
	// so a version follows it.
	prefix   = "gmailmcp."
	version1 = prefix + "1."
	// maxBytes of JSON are room for two million ids.
	maxBytes = 64 << 20
	// maxRatio is several times what a list of ids is packed by.
	maxRatio = 100
)

// Token returns b as one word of URL-safe characters.
func (b Bookmark) Token() string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	// Neither fails: the writer is memory, and a reply's strings are valid UTF-8.
	_ = json.MarshalWrite(w, b)
	_ = w.Close()
	return version1 + base64.RawURLEncoding.EncodeToString(packed.Bytes())
}

var errDamaged = errors.New("is cut short, damaged or from a newer release; leave it out to start from the top")

// Parse reads a result of [Bookmark.Token]. Any other text is the endpoint's own
// token, or empty, and gives the bookmark of a loop that begins there now.
func Parse(token string) (Bookmark, error) {
	token = strings.TrimSpace(token)
	if !strings.HasPrefix(token, prefix) {
		now := time.Now().Truncate(time.Millisecond) // Gmail's dates have no finer part.
		return Bookmark{Position: Position{Page: token, Began: now}, FromTop: token == ""}, nil
	}
	encoded := strings.NewReader(strings.TrimPrefix(token, version1))
	r, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, encoded))
	if err != nil {
		return Bookmark{}, errDamaged
	}
	var b Bookmark
	limit := min(maxBytes, maxRatio*int64(len(token)))
	if err := json.UnmarshalRead(io.LimitReader(r, limit), &b); err != nil {
		return Bookmark{}, errDamaged
	}
	b.Resumed = true
	return b, nil
}

// PageOf returns the endpoint's token in a bookmark, and any other text as it is.
func PageOf(token string) string {
	if b, err := Parse(token); err == nil {
		return b.Page
	}
	return token
}
