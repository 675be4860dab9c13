package gmailmcptest

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"regexp"
)

var (
	// separatorTime matches the time on a "From " line, with or without a zone.
	separatorTime = regexp.MustCompile(`\w{3} \w{3} +\d\d? \d\d?:\d\d(:\d\d)?( \S+)? \d{4}\b`)

	// otherSeparator matches the rarer forms: no time at all, or a time as in a Date header.
	otherSeparator = regexp.MustCompile(`^From (-|MAILER-DAEMON|\S+@\S+)\s*$|^From \S+ +\w{3}, +\d\d? \w{3} \d{4} \d\d:\d\d`)

	fromPrefix = []byte("From ")
)

// isSeparator reports whether a line starts a mail. "From " alone is not enough,
// since list archives leave a sentence that starts so unescaped.
func isSeparator(line []byte) bool {
	if !bytes.HasPrefix(line, fromPrefix) || endsLinesWithCR(line) {
		return false
	}
	return separatorTime.Match(line) || otherSeparator.Match(line)
}

// unescape takes off the ">" that an mbox puts before "From ", ">From " and so on.
func unescape(line []byte) []byte {
	if bytes.HasPrefix(bytes.TrimLeft(line, ">"), fromPrefix) {
		return bytes.TrimPrefix(line, []byte(">"))
	}
	return line
}

// An mboxEntry is one mail of an mbox, not yet parsed.
type mboxEntry struct {
	number, line int // each counted from 1
	separator    string
	source       []byte
	tooLarge     bool
}

func (e *mboxEntry) addLine(line []byte) {
	e.tooLarge = e.tooLarge || len(e.source)+len(line) > maxMessageBytes
	if !e.tooLarge {
		e.source = append(e.source, unescape(line)...)
	}
}

// finish takes off the empty line that ends each mail of an mbox.
func (e *mboxEntry) finish() (*mboxEntry, error) {
	if e.tooLarge {
		return e, errTooLarge
	}
	switch {
	case bytes.HasSuffix(e.source, []byte("\n\r\n")):
		e.source = e.source[:len(e.source)-len("\r\n")]
	case bytes.HasSuffix(e.source, []byte("\n\n")):
		e.source = e.source[:len(e.source)-len("\n")]
	}
	return e, nil
}

// mboxEntries yields one mail at a time. Text before the first "From " line is
// an entry too, so that nothing is dropped without a word. An error comes with
// the entry that it concerns.
func mboxEntries(r io.Reader) iter.Seq2[*mboxEntry, error] {
	return func(yield func(*mboxEntry, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, maxMessageBytes)
		lines.Split(scanWholeLines)

		entry := &mboxEntry{number: 1, line: 1}
		for lineNumber := 1; lines.Scan(); lineNumber++ {
			line := lines.Bytes()
			if !isSeparator(line) {
				entry.addLine(line)
				continue
			}
			next := &mboxEntry{number: entry.number, line: lineNumber, separator: string(line)}
			if entry.exists() {
				next.number++
				if !yield(entry.finish()) {
					return
				}
			}
			entry = next
		}
		if err := lines.Err(); err != nil {
			yield(entry, fmt.Errorf("%w; the rest of the file was not read", err))
			return
		}
		if entry.exists() {
			yield(entry.finish())
		}
	}
}

// exists is false for the blank lines, if any, at the top of a file.
func (e *mboxEntry) exists() bool { return e.separator != "" || len(bytes.TrimSpace(e.source)) > 0 }

// scanWholeLines is bufio.ScanLines with the line's ending kept, as a binary attachment needs.
func scanWholeLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	advance, _, err = bufio.ScanLines(data, atEOF)
	if advance == 0 {
		return 0, nil, err
	}
	return advance, data[:advance], err
}
