package htmltext_test

import "testing"

func TestFormulasThatHide(t *testing.T) {
	for _, style := range []string{
		"font-size:calc(0px)", "font-size:calc(9px - 9px)", "font-size:calc(1em - 1em)", "font-size:min(0px, 1cqw)", "font-size:CALC( 1em/100 )",
		"font-size:calc(20px - 2*10px)", "font-size:calc((5px + 5px) * (1 - 1))", "font-size:calc(20px - 10px - 10px)",
		"font-size:calc(0px - 20px)", "font-size:calc(1vw - 1vw)", "font-size:calc(9px - 9px",
		"font-size:min(1em, 0px)", "font-size:max(0px, 1px)", "font-size:clamp(0px, 1em, 1px)", "font-size:calc(2 * min(1px, 1em))",
		"font:bold calc(9px - 9px)/1 a", "--a:9px; font-size:calc(var(--a) - var(--a))",
		"opacity:calc(1 - 1)", "opacity:calc(0 - 1)", "height:calc(1in - 96px); overflow:hidden", "width:calc(100% * 0); overflow:hidden",
		"position:absolute; left:calc(-99px * 99)",
		// A browser ignores the second of each.
		"display:none; display:calc(1)", "color:white; color:calc(1)", "font-size:0; font-size:calc(16)",
	} {
		assertHidden(t, `<div style="`+style+`"><span>SECRET</span></div>`)
	}
}

func TestFormulasThatDoNotHide(t *testing.T) {
	for _, style := range []string{
		"font-size:calc(1px + 1em)", "font-size:calc(1em - 4px)", "font-size:calc(100% - 4px)", "font-size:calc(10px + 2px * 0)",
		"font-size:max(0px, 1em)", "font-size:clamp(12px, 0px, 1px)", "font-size:calc(9px -9px)", "font-size:calc(1lh - 1px)",
		"font-size:0; font-size:calc(1em - 4px)", "font-size:0; font:calc(1px + 1em) a",
		"font-size:calc(14px + 12 * ((100vw - 300px) / 1300))", "opacity:calc(1 / 2)",
		"width:calc(100% - 2em); overflow:hidden", "margin-left:calc(50% - 50vw)",
		"font-size:calc(24 / 16)", "font-size:calc(9px 9px)", "font-size:calc(0px) 9px", "font-size:clamp(0px, 0px)",
		"font-size:0; font-size:clamp(16px, 4dvw, 24px)", "font-size:0; font-size:calc(1rem * pow(1.25, 2))",
		"opacity:0; opacity:calc(sign(1))", "font-size:32px; height:calc(2em - 32px); overflow:hidden",
		"max-height:calc(100% - 9000px); overflow:hidden", "font-size:clamp(1, 2vw, 2)", "font-size:calc(1 + 1px)",
		// These show on one kind of screen.
		"max-width:min((100vw - 400px) * 999, (1600px - 100vw) * 999); overflow:hidden",
		"max-width:calc((480px - 100%) * 480); overflow:hidden", "max-width:calc((100% - 700px) * 700); overflow:hidden",
	} {
		assertShown(t, `<div style="`+style+`"><span>SEEN</span></div>`)
	}
	assertShown(t,
		`<h1><span style="font-size:calc(1em - 14px)">SEEN`,
		`<font size=7><span style="font-size:calc(1em - 20px)">SEEN`,
		`<style>html{font-size:100px}</style><p style="font-size:calc(16rem / 100)">SEEN`,
		`<html style="font-size:62.5%"><p style="font-size:calc(26px - 1.5rem)">SEEN`,
	)
}
