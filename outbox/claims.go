package outbox

import (
	"context"
	"slices"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/record"
)

// claims maps the outbox's drafts in one thread to the messages that they became.
// A draft is open, with "" for its message, from before its first send until that
// is known. Claims keep one message from counting as the mail of two keys, so
// they outlast Forget.
type claims map[string]string

func (d *delivery) updateClaims(ctx context.Context, change func(claims) error) error {
	rec := record.Record[claims]{Store: d.store, Key: "outbox-thread/" + d.entry.ThreadID, Version: formatVersion}
	return rec.Update(ctx, func(c *claims) error {
		if *c == nil {
			*c = claims{}
		}
		return change(*c)
	})
}

// claim notes the draft's message, or with "" that the draft is open. A mail
// that begins a thread needs no claim, because a reply looks only at later messages.
func (d *delivery) claim(ctx context.Context, messageID string) error {
	if repliesTo(d.req) == "" || d.entry.ThreadID == "" {
		return nil
	}
	return d.updateClaims(ctx, func(c claims) error {
		if messageID != "" || c[d.entry.DraftID] == "" {
			c[d.entry.DraftID] = messageID
		}
		return nil
	})
}

// claimFirstFree claims the best candidate that no other key has, or returns ErrDraftGone.
func (d *delivery) claimFirstFree(ctx context.Context, found candidates) (*gmailmcp.Message, error) {
	var chosen *gmailmcp.Message
	err := d.updateClaims(ctx, func(c claims) error {
		if chosen = c.choose(d.entry.DraftID, found); chosen == nil {
			return ErrDraftGone
		}
		c[d.entry.DraftID] = chosen.ID
		return nil
	})
	return chosen, err
}

func (c claims) choose(draftID string, found candidates) *gmailmcp.Message {
	all := slices.Concat(found.likely, found.possible)
	if own := c[draftID]; own != "" { // A crash came between the claim and the entry.
		if i := slices.IndexFunc(all, func(m *gmailmcp.Message) bool { return m.ID == own }); i >= 0 {
			return all[i]
		}
		return &gmailmcp.Message{ID: own}
	}

	taken := map[string]bool{}
	for other, messageID := range c {
		taken[messageID] = true
		if messageID == "" && other != draftID { // A message with other text may be that draft's.
			all = found.likely
		}
	}
	for _, m := range all {
		if !taken[m.ID] {
			return m
		}
	}
	return nil
}
