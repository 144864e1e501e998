package message

import (
	"io"

	"github.com/brisk/brisk/internal/bytesconv"
)

// RequestURI returns the encoded path and query, as they stand in a request line.
func (u *URI) RequestURI() []byte {
	if u.isOrdinary() && bytesconv.IsPlainPath(u.Path()) {
		return u.line[len(u.line):u.targetEnd:u.targetEnd] // as it came, which the client's BenchmarkCannedCall pays for
	}
	return u.requestURI.keep(u.storage(), u.appendRequestURI(u.requestURI.room(&u.arena)))
}

func (u *URI) appendRequestURI(dst []byte) []byte {
	if u.DisablePathNormalizing && len(u.PathOriginal()) > 0 {
		dst = bytesconv.AppendQuotedControls(dst, u.PathOriginal())
	} else {
		dst = bytesconv.AppendQuotedPath(dst, u.Path())
	}
	switch {
	case u.argsParsed && u.args.Len() > 0:
		dst = u.args.AppendBytes(append(dst, '?'))
	case !u.argsParsed && len(u.QueryString()) > 0, u.hasBareQuery():
		dst = bytesconv.AppendQuotedControls(append(dst, '?'), u.QueryString())
	}
	return dst
}

func (u *URI) appendOrigin(dst []byte) []byte {
	dst = bytesconv.AppendQuotedControls(dst, u.Scheme())
	return bytesconv.AppendQuotedControls(append(dst, "://"...), u.Host())
}

// AppendBytes appends the whole URI but for its credentials: scheme://host/path?query#hash.
func (u *URI) AppendBytes(dst []byte) []byte {
	dst = u.appendRequestURI(u.appendOrigin(dst))
	if len(u.hash) > 0 || u.bareHash {
		dst = bytesconv.AppendQuotedControls(append(dst, '#'), u.hash)
	}
	return dst
}

// FullURI returns what AppendBytes appends.
func (u *URI) FullURI() []byte {
	return u.fullURI.keep(u.storage(), u.AppendBytes(u.fullURI.room(&u.arena)))
}

// String returns a copy of FullURI.
func (u *URI) String() string { return string(u.FullURI()) }

// WriteTo writes FullURI to w.
func (u *URI) WriteTo(w io.Writer) (int64, error) { return writeRendering(w, u.FullURI()) }
