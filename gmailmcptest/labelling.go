package gmailmcptest

import (
	"slices"
	"strings"

	"gmailmcp.example/gmailmcp"
)

func isCategory(id string) bool { return strings.HasPrefix(id, "CATEGORY_") }

func isUserLabel(id string) bool { return strings.HasPrefix(id, userLabelPrefix) }

// relabel is the one way to change a stored message's labels, since it keeps the counts right.
func (b *mailbox) relabel(m *message, add, remove []string) {
	b.labels.count(m, -1)
	m.LabelIDs = relabelled(m.LabelIDs, add, remove)
	b.labels.count(m, +1)
}

// relabelled keeps to one category: a new one displaces the old, and losing it
// leads back to Primary.
func relabelled(ids, add, remove []string) []string {
	hadCategory := slices.ContainsFunc(ids, isCategory)
	ids = slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(remove, id) })
	for _, id := range add {
		if isCategory(id) {
			ids = slices.DeleteFunc(ids, isCategory)
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	if hadCategory && !slices.ContainsFunc(ids, isCategory) {
		ids = append(ids, gmailmcp.LabelCategoryPersonal)
	}
	return ids
}

// targets returns the messages that the arguments name, and their thread if
// they name it whole.
func (b *mailbox) targets(args *arguments) ([]*message, *thread, error) {
	if args.ThreadID == "" {
		m, err := b.findMessage(args.MessageID)
		return []*message{m}, nil, err
	}
	t, err := b.findThread(args.ThreadID)
	if err != nil {
		return nil, nil, err
	}
	return t.messages, t, nil
}

// checkLabels refuses ids that are unknown, read-only, or among those forbidden.
func (b *mailbox) checkLabels(ids []string, forbidden ...string) error {
	for _, id := range ids {
		readOnly := id == sent || id == gmailmcp.LabelDraft
		if b.labels.byID[id] == nil || readOnly || slices.Contains(forbidden, id) {
			return invalid("label: %s", id)
		}
	}
	return nil
}

func (b *mailbox) changeLabels(args *arguments, add, remove []string) error {
	messages, t, err := b.targets(args)
	if err != nil {
		return err
	}
	if len(add)+len(remove) == 0 {
		return invalid("argument: the request names no label.")
	}
	if err := b.checkLabels(add, trash, spam); err != nil {
		return err
	}
	if err := b.checkLabels(remove, spam); err != nil {
		return err
	}
	for _, m := range messages {
		b.relabel(m, add, remove)
	}
	if t != nil {
		t.labels = relabelled(t.labels, add, remove)
	}
	return nil
}

func (b *mailbox) addLabels(args *arguments) (any, error) {
	return empty{}, b.changeLabels(args, args.LabelIDs, nil)
}

func (b *mailbox) removeLabels(args *arguments) (any, error) {
	return empty{}, b.changeLabels(args, nil, args.LabelIDs)
}

func (b *mailbox) updateMessageLabels(args *arguments) (any, error) {
	if err := b.changeLabels(args, args.AddLabelIDs, args.RemoveLabelIDs); err != nil {
		return nil, err
	}
	return wireMessageLabels{MessageID: args.MessageID, LabelIDs: b.messages[args.MessageID].visibleLabels()}, nil
}

func moveTo(folder string) handler { return move([]string{folder}, []string{inbox, trash, spam}) }

// moveOutOf does not bring mail back to the inbox.
func moveOutOf(folder string) handler { return move(nil, []string{folder}) }

func move(add, remove []string) handler {
	return func(b *mailbox, args *arguments) (any, error) {
		messages, _, err := b.targets(args)
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			b.relabel(m, add, remove)
		}
		return empty{}, nil
	}
}

func (b *mailbox) applySensitiveLabel(args *arguments) (any, error) {
	if args.LabelOption != trash && args.LabelOption != spam {
		return nil, invalid("labelOption")
	}
	return moveTo(args.LabelOption)(b, args)
}
