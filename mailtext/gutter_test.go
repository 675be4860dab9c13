package mailtext_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWrappedProseIsOneLine(t *testing.T) {
	assert.Equal(t, "| "+terms+"\n| "+venue+"\n", verbatim(wrap(offer, 72)))
	assert.Equal(t, "| > "+terms+"\n| it is\n", verbatim(quoted(wrap(terms, 72))+"\nit is"))
	assert.Equal(t, "| Yes. No.\n| Ann\n", verbatim("Yes. No.\n\n--------------------\nAnn"))
}

func TestCodeAndListsKeepTheirLines(t *testing.T) {
	for _, text := range []string{
		"sudo apt-get install --yes autoconf automake ccache cmake doxygen git\nmake install",
		"Exception\n    at java.util.concurrent.FutureTask.run(FutureTask.java:266)\n    at java.lang.Thread.run(Thread.java:748)",
		"Ann will bring the salad and the drinks for everyone on Friday\nBo will bring the bread",
		"tea\njam\n=======\nName    Price",
	} {
		assert.Equal(t, "| "+strings.ReplaceAll(text, "\n", "\n| ")+"\n", verbatim(text))
	}
}
