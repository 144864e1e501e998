package middleware

import (
	"iter"
	"slices"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
)

// fieldLines yields the values of a request's field, the last first; they must not be kept. Unlike
// Peek it ignores case on every Server, so that no spelling gets past a check.
func fieldLines(ctx *brisk.RequestCtx, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, f := range slices.Backward(msgstate.RequestHeadOf(&ctx.Request.Header).Fields.All) {
			if f.Is(name) && !yield(mem.String(f.Value)) {
				return
			}
		}
	}
}

// repeated is the value of a field that should have one line and has several. It is valid as nothing.
const repeated = "\x00"

// requestField returns the value of a request's field, "" or repeated. It must not be kept.
func requestField(ctx *brisk.RequestCtx, name string) (value string) {
	seen := false
	for line := range fieldLines(ctx, name) {
		if seen {
			return repeated
		}
		value, seen = line, true
	}
	return value
}

// setDefault sets a field unless the response has it.
func setDefault(resp *brisk.Response, name, value string) {
	for _, f := range msgstate.ResponseHeadOf(&resp.Header).Fields.All {
		if f.Is(name) {
			return
		}
	}
	resp.Header.Set(name, value)
}

func varyBy(resp *brisk.Response, name string) { msgstate.ResponseHeadOf(&resp.Header).VaryBy(name) }
