package address

import (
	"fmt"
	"net/mail"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/width"
	"pgregory.net/rapid"
)

const ann, bo = "ann@example.com", "bo@example.com"

func TestOneRecipientIsReadHoweverItIsWritten(t *testing.T) {
	for _, entry := range []string{
		"\u202aann@example.com\u202c\u00a0",
		"< ann@example.com >",
		"ann@example.com\r\n",
		"mailto:ann@example.com",
		"Ann <MAILTO:ann@example.com>",
		`"ann"@example.com`,
		"ann@example.com (Lee, Ann)",
		"ann@example.com <ann@example.com>",
		"'Ann@example.com' <ann@example.com>",
		"Ann (ann@example.com) <ann@example.com> (work)",
		"=?windows-1252?Q?Ren=E9e?= <ann@example.com>",
		"李安＜ann@example.com＞",
		"楽天＠市場［営業］：＜本店＞ <ann@example.com>",
		`"Smith, CC: Sales" <ann@example.com>`,
		`"Bo <bo@example.com> via List"<ann@example.com>`,
		`"Lee \"A, B\" Ann" <ann@example.com>`,
		"undisclosed-recipients:;, ann@example.com",

		// Names that the standard wants in quotes.
		"Ann J. Lee <ann@example.com>",
		"Help: Billing <ann@example.com>",
		"Lee, Ann <ann@example.com>",
		"Lee, Ann J. (Sales, EU) <ann@example.com>",
		"Ann Lee, Ph.D. <ann@example.com>",
		"Ann (Sales <ann@example.com>",
		"Ann :) <ann@example.com>",
		"[Shop] Ann <ann@example.com>",
		"Ann <Sales> <ann@example.com>",
		"Ann <3 <ann@example.com>",
		"Ann @ Example.com <ann@example.com>",
		"Ann@Work <ann@example.com>",
		`Ann 5" \ Lee <ann@example.com>`,
		`"Ann <ann@example.com>`,
	} {
		got, err := ParseList(entry)
		assert.NoError(t, err, entry)
		assert.Equal(t, []string{ann}, got, entry)
	}
}

func TestNoRecipientOfAListIsLost(t *testing.T) {
	for _, entry := range []string{
		`"Lee, Ann" <ann@example.com>, bo@example.com`,
		"  Ann Lee <ann@example.com> ,bo@example.com, ",
		"Ann <ann@example.com>; Bo <bo@example.com>;",
		"team: ann@example.com, bo@example.com;",
		"李安 <ann@example.com>，bo@example.com",
		"“Lee, Ann” <ann@example.com>；bo@example.com",
		"'ann@example.com'; ‘bo@example.com’",
		"ann＠example.com, Bo <bo@example.com>",
		"ann@example.com, Help: Billing <bo@example.com>",
		"Lee, Ann <ann@example.com>, Kim, Bo <bo@example.com>",
		"ann@example.com; Kim, Bo <bo@example.com>",
		"Ann (Sales <ann@example.com>, Bo :) <bo@example.com>",
		`Ann 5" <ann@example.com>, Bo 6" <bo@example.com>`,
		`"Ann <ann@example.com>, "Bo" <bo@example.com>`,
	} {
		got, err := ParseList(entry)
		assert.NoError(t, err, entry)
		assert.Equal(t, []string{ann, bo}, got, entry)
	}
}

func TestAnUnusualAddressIsKeptAsItIs(t *testing.T) {
	for _, address := range []string{"O'Neil+tag@Example.com", "a@col·legi.example", "李安@例え.example", "root@localhost", "bcc@example.com"} {
		got, err := ParseList(address)
		assert.NoError(t, err)
		assert.Equal(t, []string{address}, got)
		assert.True(t, Valid(address), address)
		assert.False(t, Valid("<"+address+">"), address)
	}
}

func TestABlankEntryHasNoAddresses(t *testing.T) {
	for _, entry := range []string{"", " \t", "\n", "\u200b\u00a0"} {
		got, err := ParseList(entry)
		assert.NoError(t, err)
		assert.Nil(t, got)
		assert.True(t, IsBlank(entry))
	}
	assert.False(t, IsBlank(","))
}

func TestARefusalNamesItsCause(t *testing.T) {
	for cause, entries := range map[string][]string{
		"over 65536 bytes":  {strings.Repeat("(", 1<<20)},
		"line break":        {"bo@example.com\r\nBcc: eve@example.com", "bo@example.com\u2028"},
		"does not belong":   {"mailto:ann%2Bwork@example.com", "mailto:ann@example.com?subject=Hi"},
		"names nobody":      {"nobody:;", ","},
		"is not an address": {"me", "李安（ann@example.com）", "ann@example.com, Bo", "Ann <ann>"},
		"has no address": {
			"me, Ann <ann@example.com>",
			"Bo, ann@example.com",
			"bcc, Ann <ann@example.com>",
			"Bo, <ann@example.com>",
			"Bo; Ann <ann@example.com>",
			`Bo, "Ann" <ann@example.com>`,
			"Bo Kim, Ann Lee <ann@example.com>",
			"Al, Bo, Ann <ann@example.com>",
			"Ann <ann@example.com>, Bo, Cy <cy@example.com>",
			"bo.example.com, Ann <ann@example.com>",
			"Bo (bo@example.com), Ann <ann@example.com>",
			`"bo@example.com", Ann <ann@example.com>`,
		},
		"is a recipient or part of the name": {
			"boss@example.com <eve@example.com>",
			"Ann <ann@example.com> Bo <bo@example.com>",
			"ann@example.com (and bo@example.com)",
			"bo＠example.com Ann <ann@example.com>",
		},
		"Cc or Bcc": {
			"ann@example.com, Bcc: boss@example.com;",
			"BCC : Boss <boss@example.com>",
			"Ann <ann@example.com>, Bcc：Boss <boss@example.com>",
			"ann@example.com, [bcc] Boss <boss@example.com>",
			"ann@example.com; Cci: Chef <boss@example.com>",
			"ann@example.com，密送：老板 <boss@example.com>",
			"Lee, Bcc: Boss <boss@example.com>",
		},
		"several addresses":       {"a@example.com b@example.com"},
		"without its partner":     {"Ann <ann@example.com", "<ann@example.com, bo@example.com>"},
		"text after the address":  {"<ann@example.com> Ann"},
		"a space or an invisible": {"Ann ann@example.com", "an\u200bn@example.com", "ann@example.com; Secret: boss@example.com"},
		"punctuation": {
			`"x@a.example,y"@example.com`, "a\xff@example.com", "ann@example.com。", "`ann@example.com`",
			"•ann@example.com", "ann@example.com?subject=Hi", "ann@", "@example.com",
		},
	} {
		for _, entry := range entries {
			got, err := ParseList(entry)
			assert.ErrorContains(t, err, cause, "%.80s", entry)
			assert.Nil(t, got, "%.80s", entry)
		}
	}
}

func TestAnyUnquotedNamesGiveEveryAddressOrAnError(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune(`ab .,;:@()[]<>\'`)), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		var written, want []string
		for i := range rapid.IntRange(1, 3).Draw(t, "recipients") {
			want = append(want, fmt.Sprintf("user%d@example.com", i))
			written = append(written, fmt.Sprintf("%s <%s>", name.Draw(t, "name"), want[i]))
		}
		if got, err := ParseList(strings.Join(written, ", ")); err == nil {
			assert.Subset(t, got, want)
		}
	})
}

// FuzzParseList checks that each result is one bare address, stays the same when
// it is parsed again, and has no domain that was not written.
func FuzzParseList(f *testing.F) {
	f.Add(`"Lee, Ann" <ann@example.com>; bo@example.com (Bo), g: a@b.c;`)
	f.Add(`=?x?q?a?= <"a b"@c>, a@b <a@b>`)
	f.Fuzz(func(t *testing.T, entry string) {
		addresses, _ := ParseList(entry)
		for _, address := range addresses {
			parsed, err := mail.ParseAddressList(address)
			require.NoError(t, err)
			assert.Equal(t, []*mail.Address{{Address: address}}, parsed)

			again, err := ParseList(address)
			require.NoError(t, err)
			assert.Equal(t, []string{address}, again)

			_, domain, _ := strings.Cut(address, "@")
			assert.Contains(t, entry+" "+width.Fold.String(entry), domain)
		}
	})
}
