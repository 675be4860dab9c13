package gmailmcptest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	userLabelPrefix = "Label_"
	errLabelExists  = serverText("Label name exists or conflicts")
)

func (b *mailbox) findLabel(matches func(*label) bool) *label {
	if i := slices.IndexFunc(b.labels, matches); i >= 0 {
		return b.labels[i]
	}
	return nil
}

func (b *mailbox) labelByID(id string) *label {
	return b.findLabel(func(l *label) bool { return l.ID == id })
}

func (b *mailbox) labelByName(name string) *label {
	return b.findLabel(func(l *label) bool { return strings.EqualFold(l.Name, name) })
}

func (b *mailbox) ensureLabel(name string) *label {
	l := b.labelByName(name)
	if l == nil {
		l = &label{ID: userLabelPrefix + strconv.Itoa(b.next()), Name: name, Type: "USER", labelLook: labelLook{LabelList: "LABEL_SHOW", MessageList: "SHOW"}}
		b.labels = append(b.labels, l)
	}
	return l
}

// update takes what the arguments give, and keeps the rest.
func (l *labelLook) update(given labelLook) {
	var none labelLook
	switch {
	case given.Preset != "":
		l.Preset, l.Color = given.Preset, none.Color
	case given.Color != none.Color:
		l.Preset, l.Color = "LABEL_COLOR_PRESET_UNSPECIFIED", given.Color
	}
	l.LabelList, l.MessageList = cmp.Or(given.LabelList, l.LabelList), cmp.Or(given.MessageList, l.MessageList)
}

func (b *mailbox) createLabel(args *arguments) (any, error) {
	name := args.DisplayName
	if strings.TrimSpace(name) == "" {
		return nil, invalid("label name")
	}
	if b.labelByName(name) != nil {
		return nil, errLabelExists
	}
	for i, r := range name {
		if r == '/' && i > 0 && (args.AutoCreateParentLabels == nil || *args.AutoCreateParentLabels) {
			b.ensureLabel(name[:i])
		}
	}
	l := b.ensureLabel(name)
	l.update(args.labelLook)
	return l, nil
}

func (b *mailbox) updateLabel(args *arguments) (any, error) {
	l := b.labelByID(args.LabelID)
	switch namesake := b.labelByName(args.DisplayName); {
	case l == nil:
		return nil, errNotFound
	case l.Type != "USER":
		return nil, invalid("update: %s is a system label.", l.ID)
	case namesake != nil && namesake != l:
		return nil, errLabelExists
	}
	l.Name = cmp.Or(args.DisplayName, l.Name)
	l.update(args.labelLook)
	return l, nil
}

func (b *mailbox) listLabels(*arguments) (any, error) {
	type tally struct {
		*label
		lastThread, lastUnread *thread
	}
	list := wireList{Labels: make([]label, len(b.labels))}
	tallies := map[string]*tally{}
	for i, l := range b.labels {
		list.Labels[i] = *l
		tallies[l.ID] = &tally{label: &list.Labels[i]}
	}
	count := func(m *message) {
		for _, id := range m.LabelIDs {
			t := tallies[id]
			if t.Messages++; t.lastThread != m.thread {
				t.Threads, t.lastThread = t.Threads+1, m.thread
			}
			if !m.has(unread) {
				continue
			}
			if t.MessagesUnread++; t.lastUnread != m.thread {
				t.ThreadsUnread, t.lastUnread = t.ThreadsUnread+1, m.thread
			}
		}
	}
	for _, t := range b.sortedThreads() {
		for _, m := range t.messages {
			count(m)
		}
	}
	for _, m := range b.sortedDrafts() {
		count(m)
	}
	return list, nil
}
