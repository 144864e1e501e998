package message

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// ErrorInvalidURI is the error for a URI that holds a control character, or malformed credentials.
var ErrorInvalidURI = errors.New("brisk: invalid uri")

// Parse replaces u with uri, which is absolute ("https://example.com/a?b") or is a request target
// on host ("/a?b"). A host in an absolute uri wins, so host may be nil. After an error u is of no use.
func (u *URI) Parse(host, uri []byte) error { return u.parse(host, uri, false) }

// parse is Parse for a request. If it came over TLS, the scheme is https.
func (u *URI) parse(host, uri []byte, isTLS bool) error {
	if !u.hasParts && !mem.Debug && u.parseOrdinary(host, uri) {
		u.DisablePathNormalizing, u.secure = false, isTLS
		return nil
	}
	if u.holds(host) || u.holds(uri) {
		return u.parseCopies(host, uri, isTLS)
	}
	u.Reset()
	err := u.parseAny(host, uri)
	u.secure = u.secure || isTLS
	return err
}

// parseHostless parses the target of a request that came with no host, in which "//a/b" is still a path (RFC 9112, 3.2.1).
func (u *URI) parseHostless(target []byte, isTLS bool) error {
	if !bytes.HasPrefix(target, []byte("//")) {
		return u.parse(nil, target, isTLS)
	}
	err := u.parse([]byte("none"), target, isTLS) // any host keeps the target from giving one
	u.SetHost("")
	return err
}

// holds reports whether Reset would reclaim b.
func (u *URI) holds(b []byte) bool {
	return u.arena.Holds(b) || u.args.arena.Holds(b) || mem.Within(b, u.line[:cap(u.line)])
}

func (u *URI) parseCopies(host, uri []byte, isTLS bool) error {
	both := append(append(mem.Get(len(host)+len(uri)), host...), uri...)
	defer mem.Put(both)
	return u.parse(both[:len(host)], both[len(host):], isTLS)
}

func (u *URI) parseAny(authority, uri []byte) error {
	if hasControl(uri) {
		return ErrorInvalidURI
	}
	if len(authority) == 0 || len(uri) > 0 && uri[0] != '/' && bytes.Contains(uri, []byte("://")) {
		if scheme, rest, ok := cutScheme(uri); ok {
			if len(scheme) > 0 && fields.SchemeLen(scheme) < len(scheme) {
				return fmt.Errorf("brisk: invalid scheme %.64q", string(scheme))
			}
			u.SetSchemeBytes(scheme)
			authority, uri = cutAuthority(rest)
		}
	}
	if u.parseOrdinary(authority, uri) {
		return nil
	}
	if err := u.parseAuthority(authority); err != nil {
		return err
	}
	uri, u.hash, _ = bytes.Cut(mem.Copy(u.storage(), uri), []byte("#"))
	path, query, hasQuery := bytes.Cut(uri, []byte("?"))
	u.query, u.bareQuery = query[:len(query):len(query)], hasQuery && len(query) == 0
	u.keepPath(path[:len(path):len(path)])
	return nil
}

// cutScheme splits uri around its first slash, if that is one of two. The scheme loses its colon.
func cutScheme(uri []byte) (scheme, rest []byte, ok bool) {
	slash := bytes.IndexByte(uri, '/')
	if slash < 0 || !bytes.HasPrefix(uri[slash:], []byte("//")) {
		return nil, nil, false
	}
	return bytes.TrimSuffix(uri[:slash], []byte(":")), uri[slash+2:], true
}

func cutAuthority(b []byte) (authority, target []byte) {
	for i, c := range b {
		if c == '/' || c == '?' || c == '#' {
			return b[:i], b[i:]
		}
	}
	return b, rootPath
}

// HasNonHTTPSchemeWithoutAuthority reports whether location is like "mailto:a@example.com" or
// "myapp:/done": its scheme is neither http nor https, and no "//" follows. A redirect there can't be
// followed, and URI.Update would mistake it for a relative path, so ask this first.
func HasNonHTTPSchemeWithoutAuthority(location []byte) bool {
	n := fields.SchemeLen(location)
	scheme, rest := location[:n], location[n:]
	return n > 0 && bytes.HasPrefix(rest, []byte(":")) && !bytes.HasPrefix(rest, []byte("://")) &&
		!fields.EqualFold(mem.String(scheme), "http") && !fields.EqualFold(mem.String(scheme), "https")
}
