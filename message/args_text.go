package message

import (
	"io"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

var argSyntax = bytesconv.SetOf("&=%+")

// Parse replaces the arguments with those of a query such as "a=1&b=x+y". Nothing is an error:
// a '%' that starts no escape stands for itself, and a pair with neither key nor value is skipped.
// Time and memory are linear in len(s), so the limit on a header or a body bounds them.
func (a *Args) Parse(s string) { a.ParseBytes(mem.Bytes(s)) }

// ParseBytes is Parse for bytes.
func (a *Args) ParseBytes(b []byte) {
	a.forget()
	if !a.arena.Holds(b) {
		a.arena.Reset()
	}
	for rest := mem.Copy(&a.arena, b); len(rest) > 0; {
		rest = a.parsePair(rest)
	}
}

// parsePair adds the first pair of b, which it decodes in place, and returns what follows its '&'.
func (a *Args) parsePair(b []byte) (rest []byte) {
	end, equals, encoded := 0, -1, false
	for ; end < len(b); end++ {
		c := b[end]
		if !argSyntax[c] {
			continue
		}
		if c == '&' {
			rest = b[end+1:]
			break
		}
		if c != '=' {
			encoded = true
		} else if equals < 0 {
			equals = end
		}
	}
	key, value := b[:end:end], b[end:end:end]
	if equals >= 0 {
		key, value = b[:equals:equals], b[equals+1:end:end]
	}
	if encoded {
		key, value = unquoteInPlace(key), unquoteInPlace(value)
	}
	if len(key) > 0 || len(value) > 0 {
		a.list = append(a.list, arg{key, value, equals < 0})
	}
	return rest
}

func unquoteInPlace(b []byte) []byte {
	n := len(AppendUnquotedArg(b[:0], b))
	return b[:n:n]
}

// AppendBytes appends the arguments as an encoded query, with no '?' before it.
func (a *Args) AppendBytes(dst []byte) []byte {
	for i, item := range a.list {
		if i > 0 {
			dst = append(dst, '&')
		}
		dst = AppendQuotedArg(dst, item.key)
		if !item.bare {
			dst = AppendQuotedArg(append(dst, '='), item.value)
		}
	}
	return dst
}

// QueryString returns what AppendBytes appends.
func (a *Args) QueryString() []byte {
	return a.text.keep(&a.arena, a.AppendBytes(a.text.room(&a.arena)))
}

// String returns a copy of QueryString.
func (a *Args) String() string { return string(a.QueryString()) }

// WriteTo writes QueryString to w.
func (a *Args) WriteTo(w io.Writer) (int64, error) { return writeRendering(w, a.QueryString()) }
