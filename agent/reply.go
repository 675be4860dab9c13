package agent

import (
	"context"
	"errors"
	"strings"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/hook"
)

// addressing returns the context to write the mail in. A model that gives a reply
// a cc means it as an addition, and the client would take it as the whole list.
func (a mailArguments) addressing(ctx context.Context) context.Context {
	if a.namesAllRecipients() {
		return ctx
	}
	return hook.WithAddedRecipients(ctx)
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

// ambiguousOriginal stops a send. A draft to the wrong person can be mended, but a sent mail cannot.
func ambiguousOriginal(original target) error {
	return invalid("This call sent nothing: the id names both a thread and the first of its messages. "+
		"Give %s to answer that one, or use read_thread first to answer the newest.", quoted(original.threadID+firstMessageSuffix))
}
