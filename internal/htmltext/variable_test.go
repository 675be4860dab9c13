package htmltext_test

import "testing"

func TestVariablesThatHide(t *testing.T) {
	for _, sheet := range []string{
		":root{--a: none} .note{display:var(--a)}",
		".note{display:var(--missing, none)}",
		".note{color:var(--missing, var(--ink)); --ink:rgb(255, 255, 255)}",
		":root{--a:var(--b); --b:0} .note{font-size:var( --a )}",
		":root{--ground:white} .dark{--ground:black} .note{background:var(--ground)}",
		".note{--a:none !important; --a:block; display:var(--a)}",
	} {
		assertHidden(t, withSheet(sheet, "SECRET"))
	}
	assertHidden(t, `<div style="--a:0"><p style="opacity:var(--a)">SECRET`)
}

func TestVariablesThatDoNotHide(t *testing.T) {
	for _, sheet := range []string{
		":root{--ground:navy} .note{color:#fff; background:var(--ground)}",
		":root{--a:none} .dark{--a:block} .note{display:var(--a)}",
		".other{--a:none} .note{display:var(--a)}",
		".note{--a:var(--a); display:none; display:var(--a)}",
		":root{--a:none} @media (max-width:600px){:root{--a:block}} .note{display:var(--a)}",
	} {
		assertShown(t, withSheet(sheet, "SEEN"))
	}
}
