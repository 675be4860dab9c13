package gmailmcptest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"sort"

	"gmailmcp.example/gmailmcp"
)

// A position orders mail by time, and then by when it was stored.
type position struct {
	millis int64
	serial int
}

func (p position) compare(q position) int {
	return cmp.Or(cmp.Compare(p.millis, q.millis), cmp.Compare(p.serial, q.serial))
}

// paginate returns one page of the items that match, which come highest
// position first. A token names a position, so a change between pages loses nothing.
func paginate[T any](items []T, place func(T) position, matches func(T) bool, args *arguments) (page []T, next string, err error) {
	const tokenFormat = "%d_%d_%x"
	queryHash := crc32.ChecksumIEEE([]byte(args.Query))
	if args.PageToken != "" {
		var from position
		var hash uint32
		if _, err := fmt.Sscanf(args.PageToken, tokenFormat, &from.millis, &from.serial, &hash); err != nil || hash != queryHash {
			return nil, "", invalid("pageToken")
		}
		items = items[sort.Search(len(items), func(i int) bool { return place(items[i]).compare(from) <= 0 }):]
	}
	if args.PageSize < 0 {
		return nil, "", invalid("pageSize")
	}
	size := min(cmp.Or(args.PageSize, 20), 50)
	for _, item := range items {
		if !matches(item) {
			continue
		}
		if len(page) == size {
			return page, fmt.Sprintf(tokenFormat, place(item).millis, place(item).serial, queryHash), nil
		}
		page = append(page, item)
	}
	return page, "", nil
}

// omit counts an item if it is withheld. It keeps its slot, so pages come out short.
func (l *wireList) omit(reason gmailmcp.OmissionReason, args *arguments) bool {
	if reason == "" && args.withholdAll {
		reason = gmailmcp.OmissionDataProtectionPolicy
	}
	if reason == "" {
		return false
	}
	i := slices.IndexFunc(l.Omitted.Counts, func(o wireOmission) bool { return o.Reason == string(reason) })
	if i < 0 {
		i, l.Omitted.Counts = len(l.Omitted.Counts), append(l.Omitted.Counts, wireOmission{Reason: string(reason)})
	}
	l.Omitted.Counts[i].Count++
	return true
}

func (m *message) listed(includeTrash bool) bool {
	return !m.has(spam) && (includeTrash || !m.has(trash))
}

func threadPlace(t *thread) position { return t.newest().place }
func draftPlace(m *message) position { return m.place }

func newestFirst[T any](items []T, place func(T) position) []T {
	slices.SortFunc(items, func(a, b T) int { return place(b).compare(place(a)) })
	return items
}

func (b *mailbox) sortedThreads() []*thread {
	if len(b.grown) > 0 {
		// New mail mostly belongs in front, and sorting what is in order is quick.
		rest := slices.DeleteFunc(b.threadOrder, func(t *thread) bool { return t.grown })
		b.threadOrder = newestFirst(slices.Concat(newestFirst(b.grown, threadPlace), rest), threadPlace)
		for _, t := range b.grown {
			t.grown = false
		}
		b.grown = nil
	}
	return b.threadOrder
}

func (b *mailbox) sortedDrafts() []*message {
	if b.draftOrder == nil {
		b.draftOrder = newestFirst(slices.Collect(maps.Values(b.drafts)), draftPlace)
	}
	return b.draftOrder
}

func (b *mailbox) searchThreads(args *arguments) (any, error) {
	matches, err := b.compile(args.Query, args.IncludeTrash)
	if err != nil {
		return nil, err
	}
	threads, next, err := paginate(b.sortedThreads(), threadPlace, func(t *thread) bool { return slices.ContainsFunc(t.messages, matches) }, args)
	list := wireList{NextPageToken: next, Estimate: len(threads)}
	if next != "" {
		list.Estimate = 201 // what the endpoint has been seen to say, whatever the count
	}
	for _, t := range threads {
		if !list.omit(t.withheld, args) {
			list.Threads = append(list.Threads, t.preview(args.View))
		}
	}
	return list, err
}

func (t *thread) preview(view string) wireThread {
	// Which five the endpoint picks is unstated. The oldest are the least help.
	five := t.messages[:min(len(t.messages), 5)]
	switch view {
	case "THREAD_VIEW_IDS_ONLY":
		return wireThread{ID: t.id}
	case "THREAD_VIEW_SUMMARY":
		return t.render([]*message{t.newest()}, minimal)
	case "THREAD_VIEW_METADATA_ONLY":
		return t.render(five, metadata)
	}
	return t.render(five, minimal)
}

func (b *mailbox) listDrafts(args *arguments) (any, error) {
	matches, err := b.compile(args.Query, false)
	if err != nil {
		return nil, err
	}
	drafts, next, err := paginate(b.sortedDrafts(), draftPlace, matches, args)
	list := wireList{NextPageToken: next}
	for _, m := range drafts {
		if list.omit(cmp.Or(m.withheld, m.thread.withheld), args) {
			continue
		}
		full := m.render(plainText)
		shown := wireMail{ID: full.ID, ThreadID: full.ThreadID, To: full.To, Cc: full.Cc, Bcc: full.Bcc, Date: full.Date}
		if args.View == "DRAFT_VIEW_FULL" {
			shown.Subject, shown.Text = full.Subject, full.Text
		}
		list.Drafts = append(list.Drafts, shown)
	}
	return list, err
}
