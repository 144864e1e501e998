package message

import (
	"bytes"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// Update moves u to where a link or a redirect to newURI leads from it:
//
//	https://example.com/a  replaces everything
//	//example.com/a        keeps the scheme
//	/a                     keeps the scheme and the host
//	a or ../a              also keeps the path up to its last slash
//	?a                     changes only the query
//	#a                     changes only the fragment
//
// With DisablePathNormalizing, the path that is kept is the one that was given.
// Only the last two keep the credentials. If newURI is malformed u is of no use; UpdateBytesErr reports that.
func (u *URI) Update(newURI string) { u.UpdateBytes(mem.Bytes(newURI)) }

// UpdateBytes is Update for bytes.
func (u *URI) UpdateBytes(newURI []byte) { _ = u.UpdateBytesErr(newURI) }

// UpdateBytesErr is UpdateBytes with the error that Parse gives for the result.
// A control character anywhere in newURI is ErrorInvalidURI.
func (u *URI) UpdateBytesErr(newURI []byte) error {
	if hasControl(newURI) {
		return ErrorInvalidURI
	}
	n := fields.SchemeLen(newURI)
	scheme, rest := newURI[:n], newURI[n:]
	switch {
	case bytes.HasPrefix(rest, []byte("://")) && n > 0:
		return u.Parse(nil, newURI)
	case bytes.HasPrefix(rest, []byte("://")),
		bytes.HasPrefix(rest, []byte(":")) && fields.EqualFold(mem.String(scheme), mem.String(u.Scheme())):
		return u.resolve(rest[1:]) // u's own scheme may be repeated (RFC 3986, 5.2.2)
	}
	return u.resolve(newURI)
}

// resolve applies a reference that has no scheme.
func (u *URI) resolve(reference []byte) error {
	if len(reference) == 0 || reference[0] == '?' || reference[0] == '#' {
		u.updateQueryAndHash(reference)
		return nil
	}
	absolute := mem.Get(len(u.Scheme()) + len("://") + len(u.Host()) + 3*max(len(u.Path()), len(u.PathOriginal())) + len(reference))
	absolute = append(u.appendBase(absolute, reference), reference...)
	err := u.Parse(nil, absolute)
	mem.Put(absolute)
	return err
}

func (u *URI) updateQueryAndHash(reference []byte) {
	query, hash, hasHash := bytes.Cut(reference, []byte("#"))
	if len(query) > 0 {
		u.SetQueryStringBytes(query[1:])
		u.bareQuery = len(query) == 1
	}
	if hasHash {
		u.SetHashBytes(hash)
		u.bareHash = len(query) > 0 && len(hash) == 0
	}
}

// appendBase appends as much of u as makes the relative reference absolute.
func (u *URI) appendBase(dst, reference []byte) []byte {
	if bytes.HasPrefix(reference, []byte("//")) {
		return append(append(dst, u.Scheme()...), ':')
	}
	dst = u.appendOrigin(dst)
	if reference[0] == '/' {
		return dst
	}
	if path := u.PathOriginal(); u.DisablePathNormalizing && bytes.HasPrefix(path, rootPath) {
		return bytesconv.AppendQuotedControls(dst, path[:bytes.LastIndexByte(path, '/')+1])
	}
	path := u.Path()
	return bytesconv.AppendQuotedPath(dst, path[:bytes.LastIndexByte(path, '/')+1])
}
