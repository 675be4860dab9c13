package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/outbox"
)

type sendArguments struct {
	mailArguments
	// Resend is a code and not a flag, so that a repeat of that call also sends once.
	Resend string `json:"resend" doc:"Empty, unless a result gave you a code"`
}

func (t *Toolset) sendMail(ctx context.Context, args sendArguments) (result, error) {
	if err := args.normalize(); err != nil {
		return result{}, err
	}
	if len(args.To)+len(args.Cc) == 0 && args.ReplyToID == "" {
		return result{}, invalid("A mail needs to, or reply_to_id.")
	}
	if args.Subject+args.Body == "" {
		return result{}, invalid("A mail needs a body or a subject.")
	}
	original, err := t.original(ctx, args.mailArguments)
	if err != nil {
		return result{}, err
	}
	key := args.mailKey(original)
	log := newSendLog(t.options.Store, key)
	send, err := log.begin(ctx, original, strings.TrimSpace(args.Resend))
	if err != nil {
		return result{}, err
	}
	if send.isResolved() {
		return alreadySent(send), nil
	}
	if send.ReplyTo != original.messageID { // The thread has grown since the first try.
		if original, err = t.resolveMessage(ctx, messageName(original.threadID, send.ReplyTo)); err != nil {
			return result{}, sendFailure(err, send)
		}
	}

	req := args.request(original)
	sent, earlier, err := t.outbox.LoadOrSend(ctx, log.outboxKey(send), req)
	if err != nil {
		return result{}, sendFailure(err, send)
	}
	send = log.resolve(ctx, send, sent)
	if earlier {
		return alreadySent(send), nil
	}
	head := fmt.Sprintf("Sent, in thread %s.", quoted(sent.ThreadID))
	if draftID, ok := t.memory.draftsByMail.Get(key); ok {
		head += fmt.Sprintf(" Your draft %s of it was not removed: tell the user to discard it.", quoted(draftID))
	}
	return t.justSent(ctx, head, sent, req), nil
}

// justSent returns head above the mail's recipients.
func (t *Toolset) justSent(ctx context.Context, head string, sent *gmailmcp.Message, req *gmailmcp.CreateDraftRequest) result {
	if req.ReplyToMessageID == "" {
		t.memory.markShown(&gmailmcp.Thread{ID: sent.ThreadID, MessageCount: 1, Messages: []*gmailmcp.Message{{ID: sent.ID, Subject: req.Subject}}})
		return addressed(head, req.To, req.Cc)
	}
	message, err := t.client.GetMessage(ctx, &gmailmcp.GetMessageRequest{MessageID: sent.ID, MessageFormat: gmailmcp.FormatMetadataOnly})
	if err != nil { // This must not hide that the mail was sent.
		return ownText(head, recipientsUnknown)
	}
	return addressed(head, message.ToRecipients, message.CcRecipients)
}

func alreadySent(s send) result {
	return ownText(
		fmt.Sprintf("This mail was sent already, %d min ago, in thread %s. It was not sent again.", time.Since(s.Sent)/time.Minute, quoted(s.ThreadID)),
		fmt.Sprintf("Only if the user wants a second copy, repeat the call with resend %q.", s.Code),
	)
}

func sendFailure(err error, s send) error {
	switch {
	case errors.Is(err, outbox.ErrDraftGone):
		return refuse(err, "An earlier try left this mail as a draft, which is gone: the user may have discarded or sent it. "+
			"Ask them. Only if they want it sent, repeat the call with resend %q.", s.Code)
	case errors.Is(err, gmailmcp.ErrOutcomeUnknown):
		return refuse(err, "The mail may have been sent already. To find out, repeat exactly the same call, "+
			"which never sends twice; a reworded one would. %v", explain(err))
	case errors.Is(err, gmailmcp.ErrReadOnly):
		return err
	}
	return refuse(err, "This call sent nothing; the mail may be left as a draft. %v", explain(err))
}
