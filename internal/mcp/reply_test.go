package mcp

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheServersOwnRefusalIsNotForeign(t *testing.T) {
	const toolError = `"result":{"isError":true,"content":[{"type":"text","text":"Quota exceeded"}]}`
	const rpcError = `"error":{"code":-32020,"message":"Header mismatch"}`
	for name, reply := range map[string]struct {
		status  int
		body    string
		foreign bool
	}{
		"tool error":               {status: 200, body: `{"jsonrpc":"2.0","id":1,` + toolError + `}`},
		"tool error with a status": {status: 429, body: `{"jsonrpc":"2.0","id":1,` + toolError + `}`},
		"RPC error":                {status: 400, body: `{"jsonrpc":"2.0","id":1,` + rpcError + `}`},
		"RPC error with a null id": {status: 400, body: `{"jsonrpc":"2.0","id":null,` + rpcError + `}`},
		"list of tools":            {status: 403, body: `{"jsonrpc":"2.0","id":1,"result":{"tools":[]}}`},

		"page":                        {status: 429, body: `<title>Slow down</title>`, foreign: true},
		"no body":                     {status: 429, foreign: true},
		"gateway's JSON":              {status: 429, body: `{"error":{"code":429,"message":"Quota exceeded"}}`, foreign: true},
		"gateway's JSON, status 200":  {status: 200, body: `{"error":{"code":429,"message":"Quota exceeded"}}`, foreign: true},
		"another call's error":        {status: 429, body: `{"jsonrpc":"2.0","id":2,` + toolError + `}`, foreign: true},
		"success with a wrong status": {status: 429, body: success(`{}`), foreign: true},
	} {
		for _, contentType := range []string{asJSON, asStream} {
			failure := failureOf(t, replying(reply.status, contentType, reply.body), "{}")
			assert.Equal(t, Failed, failure.Stage, name)
			assert.Equal(t, reply.foreign, failure.Foreign, name)
		}
	}
}
