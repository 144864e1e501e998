package message

import (
	"bytes"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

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
func (u *URI) Host() []byte {
	if u.isOrdinary() {
		return u.line[:len(u.line):len(u.line)]
	}
	return u.host
}

// SetHost sets the host and port, in lower case.
func (u *URI) SetHost(host string) { u.host = bytesconv.Lower(mem.Copy(u.storage(), host)) }

// SetHostBytes is SetHost for bytes.
func (u *URI) SetHostBytes(host []byte) { u.SetHost(mem.String(host)) }

// Path returns the path, decoded and normalised: it starts with a slash, and has no empty, "." or
// ".." segment but for an empty last one. So "//a%20b/c/../d" becomes "/a b/d".
func (u *URI) Path() []byte {
	if u.isOrdinary() {
		return u.line[len(u.line):u.pathEnd:u.pathEnd]
	}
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
func (u *URI) PathOriginal() []byte {
	if u.isOrdinary() {
		return u.Path()
	}
	return u.pathOriginal
}

// LastPathSegment returns what follows the last slash of Path.
func (u *URI) LastPathSegment() []byte {
	path := u.Path()
	return path[bytes.LastIndexByte(path, '/')+1:]
}

// QueryString returns the query, without its '?', as it was given to Parse or SetQueryString.
// Changes made through QueryArgs do not show in it.
func (u *URI) QueryString() []byte {
	if u.targetEnd > u.pathEnd {
		return u.line[u.pathEnd+1 : u.targetEnd : u.targetEnd]
	}
	return u.query
}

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
		u.expand()
		u.args.ParseBytes(u.query)
		u.argsParsed = true
	}
	return &u.args
}

// Hash returns the fragment, without its '#'.
func (u *URI) Hash() []byte { return u.hash }

// SetHash sets the fragment, which must be encoded already.
func (u *URI) SetHash(hash string) { u.hash, u.bareHash = mem.Copy(u.storage(), hash), false }

// SetHashBytes is SetHash for bytes.
func (u *URI) SetHashBytes(hash []byte) { u.SetHash(mem.String(hash)) }
