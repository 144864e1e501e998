package router

import (
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
)

// Pattern returns the pattern that the request matched, with the prefixes of its groups, or "" if it
// matched none. It is still there when Serve has returned, for a log or a metric, and is safe to keep.
func Pattern(ctx *brisk.RequestCtx) string {
	if p := msgstate.Of(&ctx.Request).Route.Pattern.Load(); p != nil {
		return p.Text
	}
	return ""
}

// Param returns the decoded text that the named wildcard matched, or "" if the pattern has no such
// wildcard. It is a copy, and safe to keep. It can hold any byte, a slash too.
func Param(ctx *brisk.RequestCtx, name string) string { return string(ParamBytes(ctx, name)) }

// ParamBytes is Param without the copy. The bytes are valid until the handler returns, or routes the request again.
func ParamBytes(ctx *brisk.RequestCtx, name string) []byte {
	m := &msgstate.Of(&ctx.Request).Route
	if p := m.Pattern.Load(); p != nil {
		for i, candidate := range p.Names {
			if candidate == name {
				v := m.Values[i]
				return m.Path[v.Start:v.End:v.End]
			}
		}
	}
	return nil
}
