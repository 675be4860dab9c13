package gmailmcp

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/internal/catalog"
)

type schema struct {
	Ref        string             `json:"$ref"`
	Defs       map[string]*schema `json:"$defs"`
	Type       string
	Format     string
	Properties map[string]*schema
	Required   []string
	Items      *schema
	Enum       []string
	ReadOnly   bool
}

type capturedTool struct {
	Name                      string
	Annotations               struct{ ReadOnlyHint bool }
	InputSchema, OutputSchema *schema
	Meta                      struct {
		Scopes                    []string
		QuotaUnits, DailyRequests int
	} `json:"_meta"`
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func capturedTools(t *testing.T) []capturedTool {
	t.Helper()
	var file struct{ Tools []capturedTool }
	require.NoError(t, json.Unmarshal([]byte(read(t, "gmailmcptest/tools.json")), &file))
	require.Len(t, file.Tools, 30)
	return file.Tools
}

// A comparison lists the ways in which a Go type and a schema differ.
type comparison struct {
	defs        map[string]*schema
	enums       map[string][]string // by Go type
	input       bool
	differences []string
}

func compare(t *testing.T, typ reflect.Type, s *schema, input bool) []string {
	t.Helper()
	c := comparison{defs: s.Defs, enums: map[string][]string{}, input: input}
	for _, m := range regexp.MustCompile(`(?m)^\t\w+ +(\w+) += "(\w+)"`).FindAllStringSubmatch(read(t, "enums.go"), -1) {
		c.enums[m[1]] = append(c.enums[m[1]], m[2])
	}
	c.value("", typ, s, false)
	return c.differences
}

func (c *comparison) expect(ok bool, path, problem string) {
	if !ok {
		c.differences = append(c.differences, path+": "+problem)
	}
}

func (c *comparison) value(path string, typ reflect.Type, s *schema, quoted bool) {
	if s.Ref != "" {
		s = c.defs[strings.TrimPrefix(s.Ref, "#/$defs/")]
	}
	if typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
		c.expect(typ.Kind() == reflect.Struct, path, "is a pointer to a scalar")
	}
	is := func(want ...any) {
		c.expect(slices.ContainsFunc(want, func(v any) bool { return reflect.TypeOf(v) == typ }), path, "has the type "+typ.String())
	}
	switch {
	case s.Type == "object":
		c.object(path, typ, s)
	case s.Type == "array":
		c.value(path+"[]", typ.Elem(), s.Items, false)
	case s.Type == "boolean":
		is(false, On)
	case s.Type == "integer":
		is(0)
	case s.Format == "int64":
		is(int64(0))
		c.expect(quoted, path, "is not sent as a string")
	case s.Format == "byte":
		is([]byte(nil))
	case strings.HasSuffix(strings.ToLower(path), "date"):
		is(time.Time{})
	case s.Enum != nil:
		c.enum(path, c.enums[typ.Name()], s.Enum)
	default:
		is("")
	}
}

func (c *comparison) object(path string, typ reflect.Type, s *schema) {
	var names []string
	for _, f := range reflect.VisibleFields(typ) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		clientOnly := name == "-" || typ == reflect.TypeFor[CreateDraftRequest]() && name == "replyAll"
		if clientOnly {
			continue
		}
		names = append(names, name)
		if s.Properties[name] == nil {
			c.expect(false, path+"."+name, "is not in the schema")
			continue
		}
		c.expect(strings.EqualFold(f.Name, name), path+"."+name, "is named "+f.Name)
		c.expect(!c.input || slices.Contains(s.Required, name) != strings.Contains(options, "omit"), path+"."+name, "must be omitted when empty unless it is required")
		c.value(path+"."+name, f.Type, s.Properties[name], strings.Contains(options, "string"))
	}
	for name, property := range s.Properties {
		c.expect(slices.Contains(names, name) || c.input && property.ReadOnly, path+"."+name, "is missing")
	}
}

func (c *comparison) enum(path string, constants, values []string) {
	for _, v := range values {
		c.expect(slices.Contains(constants, v) || strings.HasSuffix(v, "_UNSPECIFIED"), path, "has no constant for "+v)
	}
	for _, v := range constants { // A check refuses RAW where it is not offered.
		c.expect(slices.Contains(values, v) || v == string(FormatRaw), path, "has the unknown constant "+v)
	}
}

// methodOf finds the method that is named after a tool.
func methodOf(t *testing.T, tool string) reflect.Method {
	t.Helper()
	for m := range reflect.TypeFor[*Client]().Methods() {
		if strings.EqualFold(m.Name, strings.ReplaceAll(tool, "_", "")) {
			return m
		}
	}
	require.FailNow(t, "no method", tool)
	return reflect.Method{}
}

func TestTypesMirrorTheSchemas(t *testing.T) {
	for _, captured := range capturedTools(t) {
		t.Run(captured.Name, func(t *testing.T) {
			method, request := methodOf(t, captured.Name).Type, reflect.TypeOf(newRequest(captured.Name))
			if method.NumIn() == 3 && method.In(2).Kind() == reflect.Pointer {
				assert.Equal(t, method.In(2), request)
			}
			assert.Empty(t, compare(t, request, captured.InputSchema, true))

			result := method.Out(0)
			switch {
			case method.NumOut() == 1:
				result = reflect.TypeFor[struct{}]()
			case result.Kind() == reflect.Slice:
				result = reflect.TypeFor[labelList]()
			}
			assert.Empty(t, compare(t, result, captured.OutputSchema, false))
		})
	}
}

func TestSchemaComparisonFindsDifferences(t *testing.T) {
	type wrong struct {
		Query    int        `json:"query,omitzero"`
		View     ThreadView `json:"view,omitzero"`
		PageSize int        `json:"pageSize,omitzero"`
		Extra    string     `json:"extra,omitzero"`
	}
	all := capturedTools(t)
	listDrafts := all[slices.IndexFunc(all, func(c capturedTool) bool { return c.Name == "list_drafts" })]
	assert.Subset(t, compare(t, reflect.TypeFor[wrong](), listDrafts.InputSchema, true), []string{
		".pageToken: is missing", ".extra: is not in the schema", ".query: has the type int",
		".view: has no constant for DRAFT_VIEW_FULL", ".view: has the unknown constant THREAD_VIEW_SUMMARY",
	})
}

func TestTheCatalogAgreesWithTheEndpoint(t *testing.T) {
	assert.Len(t, catalog.Tools, 30)
	for _, captured := range capturedTools(t) {
		tool := catalog.Find(captured.Name)
		assert.Equal(t, captured.Annotations.ReadOnlyHint, !tool.Writes(), tool.Name)
		assert.Equal(t, captured.Meta.QuotaUnits, tool.Units, tool.Name)
		assert.Equal(t, captured.Meta.DailyRequests, tool.Requests, tool.Name)
		assert.Equal(t, tool.Idempotent(), tool.IfUnknown == "", tool.Name)
		assert.NotEmpty(t, tool.Scopes, tool.Name)
		for _, scope := range tool.Scopes {
			assert.Contains(t, captured.Meta.Scopes, scopePrefix+scope, tool.Name)
		}
	}
}

func TestTheDocsAgreeWithTheCatalog(t *testing.T) {
	page, source := read(t, "docs/tools.md"), ""
	for _, file := range []string{"thread", "message", "drafts", "send", "labels", "filters"} {
		source += read(t, file+".go")
	}
	effects := map[catalog.Effect]string{catalog.Read: "read", catalog.IdempotentWrite: "idempotent write", catalog.Write: "write"}
	table := strings.Join(regexp.MustCompile("(?m)^\\| `.*").FindAllString(page, -1), "\n")
	assert.Equal(t, 2*len(catalog.Tools), strings.Count(table, "`"), "each tool is named once")
	for _, tool := range catalog.Tools {
		method := methodOf(t, tool.Name).Name
		assert.Regexp(t, fmt.Sprintf("(?m)^\\| [^|]*`%s`[^|]* \\| %s \\| %s \\| %d \\|$",
			tool.Name, effects[tool.Effect], strings.Join(tool.Scopes, ", "), tool.Units), page)
		assert.Equal(t, tool.Requests == 10, regexp.MustCompile("or ten for .*`"+tool.Name+"`").MatchString(page), tool.Name)

		daily := map[int]string{1: "", 10: " and ten daily requests"}[tool.Requests]
		comment := fmt.Sprintf(`// Scope: gmail.%s\. Cost: %d units?%s\.\nfunc \(c \*Client\) %s\(`,
			strings.Join(tool.Scopes, "(,| or) gmail."), tool.Units, daily, method)
		assert.True(t, regexp.MustCompile(comment).MatchString(source), comment)
	}
}
