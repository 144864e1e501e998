package message

import (
	"sync"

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

	secure   bool // the scheme is https, whatever the part of that name holds
	hasParts bool // uriParts, args or arena may be in use

	// An ordinary URI is only offsets into line, until something changes it. They are zero otherwise.
	pathEnd, targetEnd uint16
	// line is the host of an ordinary URI, with the target in its spare capacity. It outlasts Reset,
	// so that a host which comes again is neither checked nor copied.
	line []byte

	uriParts
	args  Args
	arena mem.Arena // reached through storage
}

// uriParts is the general form of a URI. An ordinary request never sets it, so Reset mostly skips it.
type uriParts struct {
	scheme, username, password, host []byte
	path, pathOriginal, query, hash  []byte
	requestURI, fullURI              rendering

	bareQuery, bareHash bool // a '?' or '#' is written even if nothing follows it
	argsParsed          bool // args, and no longer query, is what gets written
}

func (u *URI) isOrdinary() bool { return u.pathEnd != 0 }

// expand puts u into its general form, which must precede any change to uriParts.
func (u *URI) expand() {
	if u.isOrdinary() {
		u.host, u.path, u.pathOriginal, u.query = u.Host(), u.Path(), u.PathOriginal(), u.QueryString()
		u.bareQuery = u.hasBareQuery()
		u.pathEnd, u.targetEnd = 0, 0
	}
	u.hasParts = true
}

// storage expands u and returns its arena.
func (u *URI) storage() *mem.Arena {
	u.expand()
	return &u.arena
}

func (u *URI) hasBareQuery() bool { return u.bareQuery || u.targetEnd == u.pathEnd+1 }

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
	u.DisablePathNormalizing, u.secure, u.pathEnd, u.targetEnd = false, false, 0, 0
	if u.hasParts || mem.Debug {
		u.resetParts()
	}
}

func (u *URI) resetParts() {
	u.hasParts, u.uriParts = false, uriParts{}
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
	a := dst.storage()
	dst.DisablePathNormalizing, dst.secure = u.DisablePathNormalizing, u.secure
	dst.bareQuery, dst.bareHash, dst.argsParsed = u.hasBareQuery(), u.bareHash, u.argsParsed
	dst.scheme, dst.host = mem.Copy(a, u.scheme), mem.Copy(a, u.Host())
	dst.username, dst.password = mem.Copy(a, u.username), mem.Copy(a, u.password)
	dst.path, dst.pathOriginal = mem.Copy(a, u.Path()), mem.Copy(a, u.PathOriginal())
	dst.query, dst.hash = mem.Copy(a, u.QueryString()), mem.Copy(a, u.hash)
	u.args.CopyTo(&dst.args)
}
