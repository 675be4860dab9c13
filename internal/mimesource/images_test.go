package mimesource

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestImageSourcesFindsEveryWayToShowAnImage(t *testing.T) {
	for body, want := range map[string][]string{
		`<IMG alt="a > b" SRC=cid:att0><img src=" a?b&amp;c "/>`:        {"cid:att0", "a?b&c"},
		`<picture><source srcset="a.png, b.png 2x,c.png 3x"></picture>`: {"a.png", "b.png", "c.png"},
		`<img srcset="data:image/png;base64,AA== 1x, b.png">`:           {"data:image/png;base64,AA==", "b.png"},
		`<td background="a.png"><input type=image src=b.png>`:           {"a.png", "b.png"},
		`<svg><image href="a.png"/></svg><video poster="b.png">`:        {"a.png", "b.png"},
		`<noscript><img src="a.png"></noscript>`:                        {"a.png"},
		`<p style="background: URL( &quot;a(1).png&quot; ), url(b)">`:   {"a(1).png", "b"},

		`<style>@import url(x); @font-face { src: url(y); src: url(z) } @media print { p { background: url('a') } }</style>`: {"a"},
	} {
		assert.Equal(t, want, ImageSources(body), body)
	}
}

func TestImageSourcesIgnoresWhatShowsNoImage(t *testing.T) {
	for _, body := range []string{
		`<a href="a.png">url(a.png) &lt;img src=a.png&gt;</a>`,
		`<!-- <img src="a.png"> --><img src="" data-src="a.png">`,
		`<script src="a.js">"<img src=a.png>"</script>`,
		`<style>/* url(a.png) */ p { content: "url(a.png)"; fill: url(#shade) }</style>url(a.png)`,
	} {
		assert.Empty(t, ImageSources(body), body)
	}
}

func BenchmarkImageSources(b *testing.B) {
	for _, elements := range []int{1000, 10_000} {
		body := strings.Repeat(`<div style="background:url(a.png)"><img srcset="a.png 1x, b.png 2x">`, elements)
		b.Run(fmt.Sprint(elements), func(b *testing.B) {
			for b.Loop() {
				ImageSources(body)
			}
		})
	}
}
