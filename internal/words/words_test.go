package words

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSplitDropsThePunctuationAroundWords(t *testing.T) {
	assert.Equal(t, []string{"Re", "PO-7731", "C#", "50%", "!!!"}, Split(` Re: "PO-7731",  (C#) 50% !!!`))
}

func TestContainsFindsWholeWordsInAnyCase(t *testing.T) {
	for _, tc := range []struct {
		text, word string
		want       bool
	}{
		{"Re: Invoice, again", "invoice", true},
		{"Invoices", "invoice", false},
		{"invoices and an invoice", "invoice", true},
		{"reinvoice", "invoice", false},
		{"[po-7731]", "PO-7731", true},
		{"PO-77310", "PO-7731", false},
		{"STRASSE", "Straße", true},
		{"Cafe\u0301", "café", true},
		{"café", "caf", false},
		{"5€ off", "€", true},
		{"季度报告：请审阅", "报告", true},
		{"Don’t go", "don't", true},
		{"Plan C", "C#", false},
		{"", "a", false},
	} {
		assert.Equal(t, tc.want, Contains(tc.text, tc.word), "%q in %q", tc.word, tc.text)
	}
}
