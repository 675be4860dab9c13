package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/address"
)

// addRecipients makes the To and Cc of a reply add to those that it would go to.
// The client takes them as replacing those, which would drop people unnoticed.
func (t *Toolset) addRecipients(ctx context.Context, req *gmailmcp.CreateDraftRequest) error {
	namesNobody := len(req.To)+len(req.Cc) == 0
	namesEverybody := len(req.To) > 0 && !req.ReplyAll
	if req.ReplyToMessageID == "" || namesNobody || namesEverybody {
		return nil
	}
	p, err := t.peopleOf(ctx, req.ReplyToMessageID)
	if err != nil {
		return err
	}
	if !req.ReplyAll {
		if len(p.replyTo) == 0 {
			return invalid(cannotAddress)
		}
		req.To, req.Cc = p.replyTo, without(req.Cc, p.replyTo)
		return nil
	}

	everyone := slices.Concat([]string{p.sender}, p.replyTo, p.to, p.cc)
	if len(without(req.To, everyone)) > 0 {
		return invalid("With reply_all, to cannot add people. Put them in cc, or give the whole of to and cc without reply_all.")
	}
	added := without(req.Cc, everyone)
	req.To, req.Cc = nil, nil
	if len(added) > 0 {
		req.Cc = append(without(p.cc, slices.Concat(p.replyTo, p.to)), added...)
	}
	return nil
}

// without returns the addresses that are not among others, in any case.
func without(addresses, others []string) []string {
	set := addressSet(others)
	return slices.DeleteFunc(slices.Clone(addresses), func(a string) bool {
		_, found := slices.BinarySearch(set, strings.ToLower(a))
		return found
	})
}

// people are those in the headers of a message.
type people struct {
	sender string
	to, cc []string
	// replyTo is who a plain reply goes to, by the rules of Client.CreateDraft.
	replyTo []string
}

// peopleOf remembers the result of each of its two reads, so that a call which
// is repeated after an approval does not ask about them again.
func (t *Toolset) peopleOf(ctx context.Context, messageID string) (people, error) {
	p, ok := t.memory.people.Get(messageID)
	if !ok {
		m, err := t.client.GetMessage(ctx, &gmailmcp.GetMessageRequest{MessageID: messageID, MessageFormat: gmailmcp.FormatMetadataOnly})
		if err != nil {
			return people{}, err
		}
		p = people{sender: m.Sender, to: m.ToRecipients, cc: m.CcRecipients}
		if isSent(m) {
			p.replyTo = p.to
		}
		t.memory.people.Add(messageID, p)
	}
	if len(p.replyTo) > 0 {
		return p, nil
	}
	replyTo, err := t.replyToHeader(ctx, messageID)
	if err != nil {
		return people{}, err
	}
	p.replyTo = replyTo
	if len(replyTo) == 0 && p.sender != "" {
		p.replyTo = []string{p.sender}
	}
	t.memory.people.Add(messageID, p)
	return p, nil
}

// replyToHeader finds none in a mail with attachments, whose source the endpoint refuses.
func (t *Toolset) replyToHeader(ctx context.Context, messageID string) ([]string, error) {
	m, err := t.client.GetMessage(ctx, &gmailmcp.GetMessageRequest{MessageID: messageID, MessageFormat: gmailmcp.FormatRaw})
	if errors.Is(err, gmailmcp.ErrInvalidArgument) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	source, err := m.MIME()
	if err != nil {
		return nil, refuse(err, cannotAddress)
	}
	addresses, err := address.ParseHeader(strings.Join(source.Header["Reply-To"], ", "))
	if err != nil {
		return nil, invalid(cannotAddress)
	}
	return addresses, nil
}

const cannotAddress = "The reply could not be addressed: the mail names nobody but the user, or has an unusable address. " +
	"Give to and cc yourself, without reply_all."

// explainAddressing puts the client's refusal of an original's addresses into
// other words. Its own quote the mail, and blame arguments that the model left empty.
func (a mailArguments) explainAddressing(err error) error {
	e, ok := errors.AsType[*gmailmcp.Error](err)
	if !ok || a.namesAllRecipients() || !errors.Is(e, gmailmcp.ErrInvalidArgument) {
		return err
	}
	if field, _, _ := strings.Cut(e.Message, " "); field != "to" && field != "cc" {
		return err
	}
	return refuse(err, cannotAddress)
}
