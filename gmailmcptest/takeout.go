package gmailmcptest

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jhillyerd/enmime/v2"
)

// takeout is what Google Takeout says of a mail, in two headers of its own.
type takeout struct {
	threadID string
	labels   []string // by name
}

const maxTakeoutLabels = 500

// readTakeout returns nil for mail that has neither header.
func readTakeout(envelope *enmime.Envelope) (*takeout, error) {
	threadID := envelope.GetHeader("X-GM-THRID") //nolint:misspell // Google's name for it
	labels := envelope.GetHeader("X-Gmail-Labels")
	if threadID == "" && labels == "" {
		return nil, nil
	}
	// Takeout writes in decimal the id that Gmail serves in hexadecimal.
	if n, err := strconv.ParseUint(threadID, 10, 64); err == nil {
		threadID = strconv.FormatUint(n, 16)
	}
	names := csv.NewReader(strings.NewReader(cleanText(labels))) // A name with a comma in it is quoted.
	names.LazyQuotes = true
	names.TrimLeadingSpace = true
	list, _ := names.Read() // With lazy quotes, only an empty header fails.
	if len(list) > maxTakeoutLabels {
		return nil, fmt.Errorf("it has more than %d labels", maxTakeoutLabels)
	}
	if slices.ContainsFunc(list, func(name string) bool { return len(name) > maxLabelNameBytes }) {
		return nil, fmt.Errorf("the name of a label is over %d bytes", maxLabelNameBytes)
	}
	return &takeout{threadID: threadID, labels: list}, nil
}

// takeoutStates are listed among the labels, but the endpoint has no label for them.
var takeoutStates = []string{
	"", "opened", "archived", "snoozed", "muted",
	"category purchases", "category travel", "category bills", "category reservations",
}

// takeoutLabelIDs makes the labels that do not exist yet. The result is not nil,
// which would mean incoming mail.
func (b *mailbox) takeoutLabelIDs(names []string) []string {
	ids := []string{}
	for _, name := range names {
		name = strings.Trim(name, ` \`) // Programs that export over IMAP write \Inbox.
		if slices.Contains(takeoutStates, strings.ToLower(name)) {
			continue
		}
		asID := strings.ToUpper(strings.ReplaceAll(name, " ", "_")) // "Category Updates" is CATEGORY_UPDATES.
		if slices.Contains(systemLabelIDs, asID) {
			ids = append(ids, asID)
			continue
		}
		b.ensureParents(name)
		ids = append(ids, b.ensureLabel(name).ID)
	}
	return ids
}
