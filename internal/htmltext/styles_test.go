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
		"[id]{display:none}", "[class~=dark]{display:none}", "[id^=to][id$=op][id*='o'][id|=top]{display:none}",
		":root{opacity:0}", "p:first-child{display:none}", "p:nth-child( 1 ){display:none}", "p:not(.a, div > b){display:none}", ":is(a, p){display:none}",
		"@supports (display:grid){.note{display:none}}", "@layer a{.note{display:none}}", "@media (min-height:1px){.note{display:none}}",
	} {
		assertHidden(t, withSheet(sheet, "SECRET"))
	}
	assertHidden(t,
		"<p class=late>SECRET</p><style>.late{display:none}</style>",
		"<p class=late>SECRET</p><style>.late{display:none}",
		"<style>h1 + p{display:none}</style><h1>a</h1><p>SECRET",
		"<style>:checked ~ p{display:none}</style><input checked><br><p>SECRET",
		"<style>a:link{color:#fff}</style><a href=#a>SECRET",
		"<style>body[data-a] p{display:none}</style><body data-a><p>SECRET",
		`<style>p{display:none!important}</style><p style="display:block">SECRET`,
	)
}

func TestRulesThatDoNotHide(t *testing.T) {
	for _, sheet := range []string{
		".other{display:none}", ".note.other{display:none}", "table .note{display:none}", "body > p{display:none}",
		".note:hover{display:none}", "a:not(b, p, c){display:none}", "h1 + p{display:none}", "h1 ~ p{display:none}",
		"p[id]{display:none}", "[class^=ote]{display:none}", "p:not(.note){display:none}", "p:not(:hover){display:none}",
		"p:nth-child(2){display:none}", "p:not(:first-child){display:none}", "body > :not(:first-child){display:none}", "p::before{display:none}",
		".note{display:none} p:not(#a){display:block}", ".note{display:none} [id] [class]{display:block}",
		".note{display:none} @media (width <= 600px){.note{display:block}}",
		".note{display:none} @media (orientation:portrait){.note{display:block}}",
		".note{display:none} @media screen and (-webkit-min-device-pixel-ratio:0){.note{display:block}}",
		"@supports (-ms-ime-align:auto){.note{display:none}}", "@supports not (display:grid){.note{display:none}}",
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
