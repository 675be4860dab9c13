package gmailmcp

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp/internal/hook"
)

// A MessagesRequest says which messages are wanted: those for which every field
// that is set holds.
type MessagesRequest struct {
	// From and To are each an address, or "@domain" for that domain without its
	// subdomains. To covers Cc and Bcc.
	From, To string
	// Subject is words that must all be in the subject, whole and in any case or order.
	Subject string
	// LabelIDs must all be on the message, and none of WithoutLabelIDs. The id of
	// a user's label costs one call of [Client.ListLabels], to learn its name.
	LabelIDs, WithoutLabelIDs []string
	// After and Before bound when Gmail took the message in. After is included
	// and Before is not.
	After, Before time.Time
	// LargerThan is in bytes, as [Message.SizeEstimate] is.
	LargerThan    int
	HasAttachment bool
	// ThreadQuery is in Gmail's syntax. It only narrows which threads are looked at.
	ThreadQuery string
	// Match is a last test, on the message in MessageFormat. It is called on the
	// loop's goroutine.
	Match func(*Message) bool
	// IncludeTrash is implied by [LabelTrash] in LabelIDs.
	IncludeTrash bool
	// MessageFormat is what to yield. [FormatMetadataOnly] and [FormatMinimal]
	// cost the least, since the search's previews mostly hold them.
	MessageFormat MessageFormat
	// Limit is the most messages to yield. Zero means all.
	Limit int
	// PageToken goes on from where an error ended the loop; see [Error.PageToken].
	PageToken string
}

func (r *MessagesRequest) validate() error {
	switch {
	case r.Limit < 0:
		return invalid("Limit", "is negative")
	case r.LargerThan < 0:
		return invalid("LargerThan", "is negative")
	case !r.Before.IsZero() && r.After.After(r.Before):
		return invalid("After", "is later than Before")
	case !slices.Contains([]MessageFormat{FormatMetadataOnly, FormatMinimal, FormatPlainText, FormatFullContent, FormatRaw}, r.MessageFormat):
		return invalid("MessageFormat", "%q is not one of the Format constants", r.MessageFormat)
	case r.HasAttachment && r.MessageFormat == FormatRaw:
		return invalid("MessageFormat", "cannot be RAW with HasAttachment: the endpoint refuses the source of such mail")
	}
	if err := validateQuery(r.ThreadQuery); err != nil {
		e := asError(err)
		e.Message = "ThreadQuery" + strings.TrimPrefix(e.Message, "query")
		return e
	}
	return nil
}

// Messages yields exactly the messages that meet the request, each once: thread
// by thread in the order of the search, and newest first within a thread. A nil
// request means everything outside spam and trash.
//
// The endpoint searches by thread, so its results hold messages that do not
// match and lack some that do. Messages tests each one, and reads only what the
// previews cannot answer.
//
// An error beside a message, of which only the ThreadID and perhaps the ID are
// set, means that it could not be checked or read, and the loop may go on. When
// the message is nil, the error ends the loop, as in [Client.FetchThreads].
func (c *Client) Messages(ctx context.Context, req *MessagesRequest) iter.Seq2[*Message, error] {
	req = copyOf(req)
	req.MessageFormat = cmp.Or(req.MessageFormat, FormatFullContent)
	return func(yield func(*Message, error) bool) {
		// The search is not known before the labels are, and both belong to one job.
		c := c.forJob(loopOrigin("search_threads", req.ThreadQuery))
		s, err := c.newMessageSearch(ctx, req)
		if err != nil {
			e := asError(withTool("search_threads", err))
			e.PageToken = req.PageToken
			yield(nil, e)
			return
		}
		threads := hook.ThreadsOf(ctx)
		listing := threadListing(s.threadSearch())
		if threads.Only != "" {
			listing.fetch = func(context.Context, *Client, string) (page[Thread], error) {
				return page[Thread]{items: []*Thread{{ID: threads.Only}}}, nil
			}
		}
		f := fetcher[Message]{
			walk:        listing.newWalk(c),
			concurrency: defaultConcurrency,
			limit:       req.Limit,
			read:        s.read,
			skip:        threads.Skip,
			keep:        req.Match,
		}
		f.run(ctx, yield)
	}
}

// A messageSearch is a request with its fields turned into conditions.
type messageSearch struct {
	*MessagesRequest
	conditions conditions
}

func (c *Client) newMessageSearch(ctx context.Context, req *MessagesRequest) (*messageSearch, error) {
	if err := req.validate(); err != nil {
		return nil, err
	}
	all, err := conditionsOf(req, func() ([]*Label, error) { return c.ListLabels(ctx) })
	return &messageSearch{MessagesRequest: req, conditions: all}, err
}

func (s *messageSearch) threadSearch() SearchThreadsRequest {
	query := s.conditions.query()
	if narrower := strings.TrimSpace(s.ThreadQuery); narrower != "" {
		query += " (" + narrower + ")"
	}
	return SearchThreadsRequest{
		Query:        strings.TrimSpace(query),
		IncludeTrash: s.includesTrash(),
		View:         previewView(s.needsSubject()),
		PageToken:    s.PageToken,
	}
}

func (s *messageSearch) needsSubject() bool {
	return s.Subject != "" || s.MessageFormat == FormatMinimal
}

// read returns the messages of one thread that meet the conditions, newest first.
func (s *messageSearch) read(ctx context.Context, c *Client, preview *Thread) []fetched[Message] {
	thread, format, err := s.readEnough(ctx, c, preview)
	if err != nil {
		return []fetched[Message]{{item: &Message{ThreadID: preview.ID}, err: err}}
	}
	var results []fetched[Message]
	for _, m := range slices.Backward(thread.Messages) {
		// A message that is still as the preview had it was decided there.
		holds, unknown := s.conditions.test(m, format == FormatFullContent)
		if !holds && unknown == "" {
			continue
		}
		result := fetched[Message]{item: &Message{ID: m.ID}}
		if unknown != "" {
			result.err = &Error{Tool: "get_thread", Kind: ErrProtocol, Message: "the message lacks what is needed to check " + unknown}
		} else if wanted, err := s.inWantedFormat(ctx, c, m, format); err != nil {
			result.err = err
		} else {
			result.item = wanted
		}
		result.item.ThreadID = cmp.Or(result.item.ThreadID, preview.ID)
		results = append(results, result)
	}
	if missing := thread.MessageCount - len(thread.Messages); missing > 0 {
		results = append(results, fetched[Message]{item: &Message{ThreadID: preview.ID}, err: &Error{
			Tool:     "get_thread",
			Kind:     ErrWithheld,
			Message:  fmt.Sprintf("%d of the thread's messages were not returned, and could not be checked", missing),
			Withheld: map[OmissionReason]int{OmissionUnspecified: missing},
		}})
	}
	return results
}

// readEnough returns the thread with all that is needed to test and yield its
// messages, by one call at most, and the format that it read.
func (s *messageSearch) readEnough(ctx context.Context, c *Client, preview *Thread) (*Thread, MessageFormat, error) {
	format := s.MessageFormat
	if format == FormatRaw || format == FormatMetadataOnly { // A source is read later, for each match.
		format = FormatMetadataOnly
		if s.needsSubject() {
			format = FormatMinimal
		}
	}
	var toRead []int
	undecided := s.HasAttachment
	for i, m := range preview.Messages {
		holds, unknown := s.conditions.test(m, false)
		undecided = undecided || unknown != ""
		if unknown != "" || holds && !inPreview(format) {
			toRead = append(toRead, i)
		}
	}
	if holdsAll(preview) && len(toRead) == 0 {
		return preview, format, nil
	}
	if undecided { // Only this format is sure to have every field, and it costs no more.
		format = FormatFullContent
	}
	if holdsAll(preview) && len(toRead) == 1 {
		thread, err := c.completePreview(ctx, preview, toRead[0], format)
		return thread, format, err
	}
	thread, err := c.GetThread(ctx, &GetThreadRequest{ThreadID: preview.ID, MessageFormat: format})
	return thread, format, err
}

// inWantedFormat returns a message, which was read in that format, as the caller asked for it.
func (s *messageSearch) inWantedFormat(ctx context.Context, c *Client, m *Message, read MessageFormat) (*Message, error) {
	// The endpoint turns HTML into a plain body only when it is asked for plain text.
	lacksPlainBody := s.MessageFormat == FormatPlainText && read != FormatPlainText && m.PlaintextBody == "" && m.HTMLBody != ""
	if s.MessageFormat == FormatRaw || lacksPlainBody {
		return c.GetMessage(ctx, &GetMessageRequest{MessageID: m.ID, MessageFormat: s.MessageFormat})
	}
	if s.MessageFormat != FormatFullContent {
		m.HTMLBody = ""
	}
	if inPreview(s.MessageFormat) {
		m.PlaintextBody, m.Attachments, m.AttachmentIDs = "", nil, nil
	}
	if s.MessageFormat == FormatMetadataOnly {
		m.Subject, m.Snippet = "", ""
	}
	return m, nil
}
