package gmailmcptest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// toolsJSON holds the schemas of the endpoint's tools/list of 2026-11-27,
// without their descriptions. Each tool's _meta is our own note of its cost,
// scopes and paths, from Google's reference.
//
//go:embed tools.json
var toolsJSON []byte

type listedTool struct {
	Name         string          `json:"name"`
	Annotations  json.RawMessage `json:"annotations"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
}

type tool struct {
	listedTool
	Meta struct {
		Units int      `json:"quotaUnits"`
		Daily int      `json:"dailyRequests"`
		Paths []string `json:"paths"`
	} `json:"_meta"`

	schema func() (*jsonschema.Resolved, error)
}

var catalog = sync.OnceValue(func() map[string]*tool {
	var file struct{ Tools []*tool }
	if err := json.Unmarshal(toolsJSON, &file); err != nil {
		panic(err)
	}
	tools := map[string]*tool{}
	for _, t := range file.Tools {
		t.schema = sync.OnceValues(t.resolve)
		tools[t.Name] = t
	}
	return tools
})

// resolve closes the schema's objects, since the endpoint refuses unknown names.
func (t *tool) resolve() (*jsonschema.Resolved, error) {
	schema := new(jsonschema.Schema)
	if err := json.Unmarshal(t.InputSchema, schema); err != nil {
		return nil, err
	}
	for _, object := range append(slices.Collect(maps.Values(schema.Defs)), schema) {
		object.AdditionalProperties = &jsonschema.Schema{Not: new(jsonschema.Schema)}
	}
	return schema.Resolve(nil)
}

func (t *tool) servedAt(unattended bool) bool {
	return !unattended || slices.Contains(t.Meta.Paths, "v1self")
}

func (t *tool) parse(raw json.RawMessage) (*arguments, *reply) {
	schema, err := t.schema()
	if err != nil {
		panic(err)
	}
	args := new(arguments)
	if err = json.Unmarshal(raw, &args.generic); err == nil {
		err = schema.Validate(args.generic)
	}
	if err == nil {
		err = json.Unmarshal(raw, args)
	}
	if err != nil {
		return nil, toolError(http.StatusBadRequest, "Invalid JSON payload received. "+err.Error())
	}
	return args, nil
}

func listTools(unattended bool) []listedTool {
	var list []listedTool
	for _, name := range slices.Sorted(maps.Keys(catalog())) {
		if t := catalog()[name]; t.servedAt(unattended) {
			list = append(list, t.listedTool)
		}
	}
	return list
}

func mustBeTools(names ...string) {
	for _, name := range names {
		if catalog()[name] == nil {
			panic(fmt.Sprintf("gmailmcptest: no tool is named %q; names look like get_thread", name))
		}
	}
}

// A handler is a tool. Its result is one of the types in wire.go.
type handler func(*mailbox, *arguments) (any, error)

var handlers = map[string]handler{
	"get_thread":     (*mailbox).getThread,
	"get_message":    (*mailbox).getMessage,
	"get_draft":      (*mailbox).getDraft,
	"search_threads": (*mailbox).searchThreads,
	"list_drafts":    (*mailbox).listDrafts,

	"create_draft": (*mailbox).createDraft,
	"update_draft": (*mailbox).updateDraft,
	"send_message": (*mailbox).sendMessage,
	"reply":        (*mailbox).reply,
	"forward":      (*mailbox).forward,

	"label_thread":                  (*mailbox).addLabels,
	"label_message":                 (*mailbox).addLabels,
	"unlabel_thread":                (*mailbox).removeLabels,
	"unlabel_message":               (*mailbox).removeLabels,
	"update_message_labels":         (*mailbox).updateMessageLabels,
	"trash_thread":                  moveTo(trash),
	"trash_message":                 moveTo(trash),
	"untrash_thread":                moveOutOf(trash),
	"untrash_message":               moveOutOf(trash),
	"mark_thread_spam":              moveTo(spam),
	"mark_message_spam":             moveTo(spam),
	"unmark_thread_spam":            moveOutOf(spam),
	"unmark_message_spam":           moveOutOf(spam),
	"apply_sensitive_thread_label":  (*mailbox).applySensitiveLabel,
	"apply_sensitive_message_label": (*mailbox).applySensitiveLabel,

	"list_labels":   (*mailbox).listLabels,
	"create_label":  (*mailbox).createLabel,
	"update_label":  (*mailbox).updateLabel,
	"create_filter": (*mailbox).createFilter,
	"list_filters":  (*mailbox).listFilters,
}
