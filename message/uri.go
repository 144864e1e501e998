package message

import (
	"bytes"
	"sync"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/nocopy"
)

// A URI is an address taken apart: scheme://username:password@host/path?query#hash.
//
// The bytes that it returns are valid until it is reset, parsed into, updated or released.
// Its setters take any bytes; control characters are percent-encoded when it is written out.
// It must not be copied (use CopyTo), or used by two goroutines at once.
type URI struct {
	noCopy nocopy.Marker

	// DisablePathNormalizing makes RequestURI and FullURI write the path as it was given, which
	// a proxy may want, rather than normalised and encoded anew. Reset and Parse turn it off.
	DisablePathNormalizing bool

	bareQuery bool // a '?' is written even if nothing follows it
	hasExtras bool // uriExtras, args or arena may be in use
	secure    bool // the scheme is https, whatever the field of that name holds

	host, path, pathOriginal, query []byte

	// line holds an ordinary URI: the host, and in its spare capacity the target. It outlasts Reset,
	// so that a host which comes again is neither checked nor copied.
	line []byte

	uriExtras
	args  Args
	arena mem.Arena // reached through storage
}

// uriExtras is what an ordinary request never sets, and so what Reset can mostly skip.
type uriExtras struct {
	scheme, username, password, hash []byte
	requestURI, fullURI              rendering

	bareHash   bool // a '#' is written even if nothing follows it
	argsParsed bool // args, and no longer query, is what gets written
}

// storage returns the arena, and notes that Reset has more to do.
func (u *URI) storage() *mem.Arena {
	u.hasExtras = true
	return &u.arena
}

var (
	schemeHTTP  = []byte("http")[:4:4]
	schemeHTTPS = []byte("https")[:5:5]
	rootPath    = []byte("/")[:1:1]
)

var uriPool = sync.Pool{New: func() any { return new(URI) }}

// AcquireURI returns an empty URI from a pool.
func AcquireURI() *URI { return uriPool.Get().(*URI) }

// ReleaseURI returns u to the pool. Neither u nor any bytes that it returned may be used afterwards.
func ReleaseURI(u *URI) {
	u.Reset()
	uriPool.Put(u)
}

// Reset empties u and keeps its memory for reuse.
func (u *URI) Reset() {
	u.DisablePathNormalizing, u.bareQuery, u.secure = false, false, false
	u.host, u.path, u.pathOriginal, u.query = nil, nil, nil, nil
	if u.hasExtras || mem.Debug {
		u.resetExtras()
	}
}

func (u *URI) resetExtras() {
	u.hasExtras, u.uriExtras = false, uriExtras{}
	u.args.Reset()
	u.arena.Reset()
	if mem.Debug {
		mem.Poison(u.line[:cap(u.line)])
		u.line = nil
	}
}

// CopyTo makes dst a copy of u that shares no memory with it.
func (u *URI) CopyTo(dst *URI) {
	if dst == u {
		return
	}
	dst.Reset()
	dst.DisablePathNormalizing, dst.argsParsed = u.DisablePathNormalizing, u.argsParsed
	dst.bareQuery, dst.bareHash, dst.secure = u.bareQuery, u.bareHash, u.secure
	a := dst.storage()
	dst.scheme, dst.host = mem.Copy(a, u.scheme), mem.Copy(a, u.host)
	dst.username, dst.password = mem.Copy(a, u.username), mem.Copy(a, u.password)
	dst.path, dst.pathOriginal = mem.Copy(a, u.path), mem.Copy(a, u.pathOriginal)
	dst.query, dst.hash = mem.Copy(a, u.query), mem.Copy(a, u.hash)
	u.args.CopyTo(&dst.args)
}

// Scheme returns the scheme in lower case, or "http" if there is none.
func (u *URI) Scheme() []byte {
	switch {
	case u.secure:
		return schemeHTTPS
	case len(u.scheme) > 0:
		return u.scheme
	}
	return schemeHTTP
}

// SetScheme sets the scheme, such as "https", in lower case.
func (u *URI) SetScheme(scheme string) {
	u.scheme, u.secure = nil, scheme == "https"
	if !u.secure && scheme != "http" {
		u.scheme = bytesconv.Lower(mem.Copy(u.storage(), scheme))
	}
}

// SetSchemeBytes is SetScheme for bytes.
func (u *URI) SetSchemeBytes(scheme []byte) { u.SetScheme(mem.String(scheme)) }

// Username returns the decoded user name that came before the host.
func (u *URI) Username() []byte { return u.username }

// SetUsername sets the user name. FullURI never shows it.
func (u *URI) SetUsername(username string) { u.username = mem.Copy(u.storage(), username) }

// SetUsernameBytes is SetUsername for bytes.
func (u *URI) SetUsernameBytes(username []byte) { u.SetUsername(mem.String(username)) }

// Password returns the decoded password that came before the host.
func (u *URI) Password() []byte { return u.password }

// SetPassword sets the password. FullURI never shows it.
func (u *URI) SetPassword(password string) { u.password = mem.Copy(u.storage(), password) }

// SetPasswordBytes is SetPassword for bytes.
func (u *URI) SetPasswordBytes(password []byte) { u.SetPassword(mem.String(password)) }

// Host returns the host in lower case, with its port if it has one.
func (u *URI) Host() []byte { return u.host }

// SetHost sets the host and port, in lower case.
func (u *URI) SetHost(host string) { u.host = bytesconv.Lower(mem.Copy(u.storage(), host)) }

// SetHostBytes is SetHost for bytes.
func (u *URI) SetHostBytes(host []byte) { u.SetHost(mem.String(host)) }

// Path returns the path, decoded and normalised: it starts with a slash, and has no empty, "." or
// ".." segment but for an empty last one. So "//a%20b/c/../d" becomes "/a b/d".
func (u *URI) Path() []byte {
	if len(u.path) == 0 {
		return rootPath
	}
	return u.path
}

// SetPath sets the path from its percent-encoded form.
func (u *URI) SetPath(path string) { u.keepPath(mem.Copy(u.storage(), path)) }

// SetPathBytes is SetPath for bytes.
func (u *URI) SetPathBytes(path []byte) { u.SetPath(mem.String(path)) }

// keepPath sets the path to original, which is in the arena already.
func (u *URI) keepPath(original []byte) {
	u.pathOriginal, u.path = original, original
	if len(original) == 0 || original[0] != '/' || plainPathLen(original) < len(original) {
		u.path = normalPath(u.storage(), original)
	}
}

// PathOriginal returns the path as it was given to Parse or SetPath.
func (u *URI) PathOriginal() []byte { return u.pathOriginal }

// LastPathSegment returns what follows the last slash of Path.
func (u *URI) LastPathSegment() []byte {
	path := u.Path()
	return path[bytes.LastIndexByte(path, '/')+1:]
}

// QueryString returns the query, without its '?', as it was given to Parse or SetQueryString.
// Changes made through QueryArgs do not show in it.
func (u *URI) QueryString() []byte { return u.query }

// SetQueryString sets the query, which must be encoded already. It replaces the QueryArgs.
func (u *URI) SetQueryString(queryString string) {
	u.query = mem.Copy(u.storage(), queryString)
	u.argsParsed, u.bareQuery = false, false
}

// SetQueryStringBytes is SetQueryString for bytes.
func (u *URI) SetQueryStringBytes(queryString []byte) { u.SetQueryString(mem.String(queryString)) }

// QueryArgs returns the arguments of the query, which it parses on first use.
// From then on RequestURI and FullURI write the query from them.
func (u *URI) QueryArgs() *Args {
	if !u.argsParsed {
		u.args.ParseBytes(u.query)
		u.argsParsed, u.hasExtras = true, true
	}
	return &u.args
}

// Hash returns the fragment, without its '#'.
func (u *URI) Hash() []byte { return u.hash }

// SetHash sets the fragment, which must be encoded already.
func (u *URI) SetHash(hash string) { u.hash, u.bareHash = mem.Copy(u.storage(), hash), false }

// SetHashBytes is SetHash for bytes.
func (u *URI) SetHashBytes(hash []byte) { u.SetHash(mem.String(hash)) }
