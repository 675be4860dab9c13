// Package gmailmcp is a typed client for Google's Gmail MCP endpoint. It is not
// an official Google product.
//
// Make a [Client] with [NewClient] and Google's usual options. It has a method
// for each of the endpoint's tools, and iterators that do the paging:
// [Client.Messages], [Client.Threads], [Client.FetchThreads], [Client.Drafts] and
// [Client.Filters]. [WithTools] and [WithRecipients] limit what it may do.
//
// # Errors
//
// Every failed call returns an [*Error], which [errors.Is] matches to sentinels
// such as [ErrNotFound]. Three need a plan:
//
//   - [ErrOutcomeUnknown]: a write may have happened. The client does not send
//     it again. Package outbox finds out, and sends a mail exactly once.
//   - [ErrApprovalRequired]: the endpoint wants a person to agree first. See
//     [WithApprover] and [ContextWithAnswer].
//   - [ErrWithheld]: a loop has yielded all it can, and the endpoint kept some
//     mail back.
//
// # Scopes and cost
//
// Each method names its cost in units, of which a user has 15,000 a minute, and
// the common scopes that admit it, without their prefix
// https://www.googleapis.com/auth/. A call also uses one of the project's 5,000
// requests a day, unless it says ten. The client paces itself to the units.
//
// # Other packages
//
// Package watch hands you each new mail, outbox sends a mail once, and agent
// gives a model a few compact tools. Package login signs a person in, mailtext
// renders mail as text, store keeps the records of watch and outbox, and
// gmailmcptest is an in-memory endpoint for tests.
package gmailmcp
