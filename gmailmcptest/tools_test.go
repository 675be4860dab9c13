package gmailmcptest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachToolHasOneSentenceOfItsOwn(t *testing.T) {
	_, c := open(t)
	descriptions := map[string]bool{}
	for _, tool := range must(c.ListTools(t.Context())) {
		assert.Regexp(t, `^[A-Z][^.]+\.$`, tool.Description, tool.Name)
		descriptions[tool.Description] = true
	}
	assert.Len(t, descriptions, 30)
}
