// Package config reads the gateway's TOML file, and finds all its mistakes at once, each with its line.
// It may import the command's other packages but gateway, and any package of the module.
package config

import (
	"net"
	"net/netip"
	"time"

	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/proxy"
)

// A Config is a file that has no mistake. Its paths are absolute, and it holds what the password and CA files
// held, so that a prefork master can send it as JSON to a worker that starts when they have changed.
type Config struct {
	File      string // as the user named it
	Workers   int    // zero for a single process
	Trusted   []netip.Prefix
	Log       *Log  // nil if there is none
	ACME      *ACME // nil if no site uses it
	Listeners []Listener
	Sites     []Site
	// Secrets are the files and folders that no route serves.
	Secrets []string

	workersLine int
}

// A Log is the access log. A File of "-" is standard output.
type Log struct {
	File   string
	Format middleware.LogFormat
}

// ACME says where certificates are ordered and kept.
type ACME struct {
	Server, Email, Dir string
	CA                 []byte // PEM
}

// An Address is where to listen. An empty host means every interface.
type Address struct{ Host, Port string }

func (a Address) String() string { return net.JoinHostPort(a.Host, a.Port) }

// Network keeps 0.0.0.0 to IPv4, which "tcp" would not.
func (a Address) Network() string {
	if ip, err := netip.ParseAddr(a.Host); err == nil && ip.Is4() {
		return "tcp4"
	}
	return "tcp"
}

// A Listener is an address, and what is served on it.
type Listener struct {
	Address    Address
	Line       int // where the file first names it
	TLS, Admin bool
	// Hosts maps a pattern of package hostname to what answers for it.
	Hosts map[string]Binding
}

// A Binding is a site on a listener.
type Binding struct {
	Site int // an index of Config.Sites
	// Redirect sends clients to the site's HTTPS listener, in place of serving its routes.
	Redirect bool
}

// A Site is a set of routes, for some hosts on some listeners.
type Site struct {
	Listen    []Address
	Hosts     []string // patterns of package hostname; never empty
	Cert, Key string
	ACME      bool
	Routes    []Route
}

// TLS reports whether the site is served over HTTPS.
func (s *Site) TLS() bool { return s.ACME || s.Cert != "" }

// A Route answers the requests beneath a path. Exactly one of Proxy, Files and Redirect is set.
type Route struct {
	// Prefix is the path with no final slash, and so empty for the root.
	Prefix string

	Proxy    *Proxy
	Files    *Files
	Redirect *Redirect

	StripPrefix, Compress bool
	Headers               map[string]string
	RequestHeaders        map[string]string
	CacheBytes            int

	Allow      []netip.Prefix
	RateLimit  int
	RateWindow time.Duration
	Passwords  map[string]string // bcrypt hashes, by user
	MaxBody    int
}

// Guarded reports whether the route refuses some requests.
func (r *Route) Guarded() bool {
	return r.Allow != nil || r.RateLimit > 0 || r.Passwords != nil || r.MaxBody > 0
}

// A Proxy passes requests on. Its fields are those of proxy.Config.
type Proxy struct {
	Backends               []string
	Weights                []int
	Balance                proxy.Balance
	HashCookie, HashHeader string
	Timeout, StallTimeout  time.Duration
	HealthPath             string
	GRPCHealth             bool
	GRPCHealthService      string
	CA                     []byte // PEM

	line int
}

// Files serves a folder.
type Files struct {
	Dir       string
	SPA, List bool
}

// A Redirect holds the arguments of middleware.Redirect.
type Redirect struct {
	Target string
	Status int
}
