package mailtext_test

import (
	"fmt"
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/mailtext"
)

// A draft is a body in both its forms.
type draft struct{ plain, html string }

func compose(text string) draft {
	return draft{text, "<div>" + strings.ReplaceAll(html.EscapeString(text), "\n", "<br>") + "</div>"}
}

// A mailer puts text above a quote of parent, as one mail program does.
type mailer func(text string, parent draft) draft

func gmail(text string, parent draft) draft {
	const attribution = "On Mon, Nov 2, 2026 at 11:49 AM Ann Lee <ann@example.com> wrote:"
	own := compose(text)
	return draft{
		wrap(text, 76) + "\n\n" + attribution + "\n\n" + quoted(wrap(parent.plain, 74)),
		own.html + `<br><div class="gmail_quote">` + compose(attribution).html + "<blockquote>" + parent.html + "</blockquote></div>",
	}
}

var label = regexp.MustCompile(`[A-Z][a-z]+:`)

func outlook(text string, parent draft) draft {
	const fields = "From: Ann Lee <ann@example.com>\nSent: Monday, November 2, 2026 11:49 AM\nTo: Bo Chen <bo@example.com>\nSubject: RE: Launch"
	bold := label.ReplaceAllString(compose(fields).html, "<b>$0</b>")
	linked := strings.ReplaceAll(parent.plain, "<ann@example.com>", "<ann@example.com<mailto:ann@example.com>>")
	return draft{
		text + "\n\n________________________________\n" + fields + "\n\n" + linked,
		compose(text).html + "<hr>" + bold + "<div>&nbsp;</div><br>" + parent.html,
	}
}

// quoted puts "> " before each line.
func quoted(text string) string {
	return "> " + strings.ReplaceAll(text, "\n", "\n> ")
}

// wrap breaks long lines at spaces. The rest of a line loses its ">" marks.
func wrap(text string, width int) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		for len(line) > width {
			at := strings.LastIndexByte(line[:width], ' ')
			if at <= 0 {
				break
			}
			lines, line = append(lines, line[:at]), line[at+1:]
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// A style says how message i of a conversation is written and what of it arrives.
type style struct {
	name    string
	mailers []mailer
	arrives func(i int, d draft) draft
}

func plainPart(_ int, d draft) draft { return draft{plain: d.plain} }
func htmlPart(_ int, d draft) draft  { return draft{html: d.html} }
func bothParts(_ int, d draft) draft { return d }

func eitherPart(i int, d draft) draft {
	if i%2 == 1 {
		return htmlPart(i, d)
	}
	return plainPart(i, d)
}

var styles = []style{
	{"Gmail", []mailer{gmail}, plainPart},
	{"Outlook", []mailer{outlook}, plainPart},
	{"HTML", []mailer{gmail}, htmlPart},
	{"Mixed", []mailer{gmail, outlook, gmail}, eitherPart},
	{"Both", []mailer{gmail, outlook, gmail}, bothParts},
}

// conversation makes n messages of some 50 words. Each quotes all before it,
// but for every depth-th, which starts afresh.
func conversation(s style, n, depth int) (t *gmailmcp.Thread, texts []string) {
	words := strings.Fields("we the plan budget should review launch before after team send draft " +
		"numbers Friday client and to is for can our next week with contract agree move")
	random := rand.New(rand.NewPCG(1, 2))
	people := []string{"ann@example.com", "bo@example.com"}
	t = &gmailmcp.Thread{MessageCount: n}
	var d draft
	for i := range n {
		text := "Hello,\n\n"
		for range 4 {
			for range 11 {
				text += words[random.IntN(len(words))] + " "
			}
			text += fmt.Sprintf("item%d. ", random.IntN(1e6))
		}
		text += "\n\nBest wishes"
		texts = append(texts, text)
		if i%depth == 0 {
			d = compose(text)
		} else {
			d = s.mailers[i%len(s.mailers)](text, d)
		}
		parts := s.arrives(i, d)
		t.Messages = append(t.Messages, &gmailmcp.Message{
			Sender: people[i%2], ToRecipients: []string{people[1-i%2]}, Subject: "Launch",
			Date: time.Date(2026, 11, 2, 9+i, 0, 0, 0, time.UTC), PlaintextBody: parts.plain, HTMLBody: parts.html,
		})
	}
	return t, texts
}

// threadOf makes a thread of bodies. One that starts with "<" is HTML.
func threadOf(bodies ...string) *gmailmcp.Thread {
	t := &gmailmcp.Thread{MessageCount: len(bodies)}
	for _, body := range bodies {
		m := &gmailmcp.Message{PlaintextBody: body}
		if strings.HasPrefix(body, "<") {
			m = &gmailmcp.Message{HTMLBody: body}
		}
		m.Sender = "ann@example.com"
		t.Messages = append(t.Messages, m)
	}
	return t
}

func transcript(t *gmailmcp.Thread) string {
	return mailtext.Thread(t, mailtext.Options{})
}

// newest returns what the transcript of bodies has below its last header.
func newest(bodies ...string) string { return newestOf(threadOf(bodies...)) }

func newestOf(t *gmailmcp.Thread) string {
	all := transcript(t)
	_, text, _ := strings.Cut(all[strings.LastIndex(all, "\n#")+1:], "\n")
	return text
}

// verbatim returns text as a transcript shows it when nothing is dropped.
func verbatim(text string) string { return newest(text) }

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// mailOf returns the lines of mail in a transcript, without their gutter.
func mailOf(transcript string) string {
	var b strings.Builder
	for line := range strings.Lines(transcript) {
		if text, ok := strings.CutPrefix(line, "|"); ok {
			b.WriteString(text)
		}
	}
	return b.String()
}
