package gmailmcp_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
)

func TestADraftIDRulesOutEveryOtherField(t *testing.T) {
	_, c := newMailbox(t)
	for field := range reflect.TypeFor[gmailmcp.SendMessageRequest]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := map[string]string{"string": `"x"`, "bool": `true`, "[]string": `["x"]`, "[]gmailmcp.Attachment": `[{}]`}[field.Type.String()]
		if name != "draftId" {
			assert.ErrorContains(t, c.CallTool(t.Context(), "send_message", json.RawMessage(`{"draftId":"d","`+name+`":`+value+`}`), nil), name+" would be ignored")
		}
	}
}
