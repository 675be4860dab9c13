package htmltext_test

import "testing"

func withSheet(sheet, word string) string {
	return "<style>" + sheet + `</style><div id=top class="box dark"><p class=note>` + word + "</p></div>"
}

func TestRulesThatHide(t *testing.T) {
	for _, sheet := range []string{
		".note{display:none}", "P{display:none}", "*{font-size:0}", "#top{opacity:0}", "div.dark.box{display:none}",
		"body .note{display:none}", "#top > p{display:none}", `p[class="note"]{display:none}`,
		"a:not(b,c), .note{display:none}", "<!-- .note{display:none} -->", "@font-face{src:url(a)} .note{display:none}",
		".dark{background:#111} .note{color:#111}",
		".note{display:none} p{display:block}", "p{display:none!important} .note{display:block}",
		"@media screen and (min-width:0){.note{display:none}}", "@media not print{.note{display:none}}",
		".note{display:none} @media (max-width:1px){.note{display:block}}",
		".note{display:none} @media print{.note{display:block}}",
	} {
		assertHidden(t, withSheet(sheet, "SECRET"))
	}
	assertHidden(t,
		"<p class=late>SECRET</p><style>.late{display:none}</style>",
		`<style>p{display:none!important}</style><p style="display:block">SECRET`,
	)
}

func TestRulesThatDoNotHide(t *testing.T) {
	for _, sheet := range []string{
		".other{display:none}", ".note.other{display:none}", "table .note{display:none}", "body > p{display:none}",
		".note:hover{display:none}", "a:not(b, p, c){display:none}", "h1 + p{display:none}",
		".note{display:none} .note{display:block}", "#top p{display:block} .note{display:none}",
		".note{color:#fff} body .dark{background:#111}",
		"@media only screen and (max-width:600px){.note{display:none!important}}",
		".note{display:none} @media (max-width:600px){.note{display:block}}",
		"@media print{.note{display:none}}", "@media (prefers-color-scheme:dark){.note{color:#fff}}",
	} {
		assertShown(t, withSheet(sheet, "SEEN"))
	}
	assertShown(t,
		"<style media=print>p{display:none}</style><p>SEEN",
		"<!--[if mso]><style>p{display:none}</style><![endif]--><p>SEEN",
		`<style>p{display:none}</style><p style="display:block">SEEN`,
	)
}
