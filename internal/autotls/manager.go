// Package autotls orders and renews certificates from an ACME authority (RFC 8555).
//
// All of its state is in a folder, which several processes may share: one of them places each order,
// any can answer its challenge, and all serve the result. It may import the root package and those below it.
package autotls

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/acme"
	"golang.org/x/net/idna"

	"github.com/brisk/brisk"
)

// Protocol must be among the NextProtos of a TLS config that uses [Manager.GetCertificate].
const Protocol = acme.ALPNProto

// maxOrders is how many orders a Manager has under way at once.
const maxOrders = 4

// Config configures [New]. Using an authority accepts its terms of service.
type Config struct {
	// Directory is the URL of the authority's directory. The default is that of Let's Encrypt.
	Directory string
	// Roots verify the directory's own certificate. The default is the system's.
	Roots *x509.CertPool
	// Email is a contact for the authority, if it is not empty.
	Email string
	// Cache is the folder for keys and certificates, such as [DefaultCache]. Each authority gets a folder in it.
	Cache string
	// Logger is told of each order's result. The default is package log's.
	Logger brisk.Logger
}

// DefaultCache returns a folder in the user's cache folder.
func DefaultCache() (string, error) {
	base, err := os.UserCacheDir()
	return filepath.Join(base, "brisk", "acme"), err
}

// ParseDirectory checks the URL of a directory. An empty one stands for that of Let's Encrypt.
func ParseDirectory(text string) (*url.URL, error) {
	u, err := url.Parse(cmp.Or(text, acme.LetsEncryptURL))
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("give the whole URL of the authority's directory")
	}
	return u, nil
}

// ParseHost returns a host name as it stands in a certificate: in lower case and ASCII, with no final dot.
func ParseHost(text string) (string, error) {
	name, err := idna.Lookup.ToASCII(text)
	name = strings.TrimSuffix(name, ".")
	labels := strings.Split(name, ".")
	if err != nil || !isHostName(name) || len(labels) < 2 || slices.Contains(labels, "") || net.ParseIP(name) != nil {
		return "", errors.New("give a public name such as example.com, with no port or wildcard")
	}
	return name, nil
}

// A Manager keeps a certificate for each of its hosts. Any goroutine may call its methods.
type Manager struct {
	directory, email string
	logger           brisk.Logger
	store            store
	http             *http.Client
	orders           chan struct{} // holds a value for each order under way
	answersHTTP      atomic.Bool   // Wrap has been called
	keepers          sync.WaitGroup

	mu      sync.Mutex // guards started, and the replacing of hosts
	started bool
	hosts   atomic.Pointer[map[string]*host] // never changed once stored
}

// New returns a Manager with no hosts. It makes its folder, and contacts nobody.
func New(config Config) (*Manager, error) {
	directory, err := ParseDirectory(config.Directory)
	if err != nil {
		return nil, err
	}
	if config.Cache == "" {
		return nil, errors.New("name a folder to keep certificates in")
	}
	// Without a folder for each authority, a certificate from a trial would be served in production.
	store, err := openStore(filepath.Join(config.Cache, directory.Hostname()))
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: config.Roots}}
	m := &Manager{
		directory: directory.String(),
		email:     config.Email,
		logger:    cmp.Or[brisk.Logger](config.Logger, log.Default()),
		store:     store,
		http:      &http.Client{Transport: transport, Timeout: requestTimeout},
		orders:    make(chan struct{}, maxOrders),
	}
	m.hosts.Store(new(map[string]*host))
	return m, nil
}

// SetHosts replaces the list of hosts, unless [ParseHost] refuses one. A host that stays keeps its
// certificate, and one that comes back finds it in the folder, so neither is ordered again.
func (m *Manager) SetHosts(names []string) error {
	hosts := map[string]*host{}
	for _, text := range names {
		name, err := ParseHost(text)
		if err != nil {
			return fmt.Errorf("%q: %w", text, err)
		}
		hosts[name] = nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	old := *m.hosts.Load()
	for name := range hosts {
		if hosts[name] = old[name]; hosts[name] == nil {
			hosts[name] = newHost(m, name)
		}
	}
	m.hosts.Store(&hosts)
	for name, h := range old {
		if hosts[name] == nil && h.stop != nil {
			h.stop()
		}
	}
	m.startKeepers()
	return nil
}

// Start begins to order what is missing and to renew what is due, for later hosts too. Call it once the listeners
// are open, since the authority connects to them; under prefork, in each worker. Further calls do nothing.
func (m *Manager) Start() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.started = true
	m.startKeepers()
}

// startKeepers needs m.mu.
func (m *Manager) startKeepers() {
	for _, h := range *m.hosts.Load() {
		if m.started && h.stop == nil {
			ctx, stop := context.WithCancel(context.Background())
			h.stop = stop
			m.keepers.Go(func() { h.keep(ctx) })
		}
	}
}

// Close ends all orders and renewals, and waits for that. The certificates at hand are still served.
func (m *Manager) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.started = false
	for _, h := range *m.hosts.Load() {
		if h.stop != nil {
			h.stop()
		}
	}
	m.keepers.Wait()
	m.http.CloseIdleConnections()
}

// TLSConfig returns a config for a listener that has no other certificates.
func (m *Manager) TLSConfig() *tls.Config {
	return &tls.Config{GetCertificate: m.GetCertificate, NextProtos: []string{"h2", "http/1.1", Protocol}}
}

// GetCertificate is for a tls.Config. It answers TLS-ALPN-01 challenges (RFC 8737), waits up to 10 seconds
// for a host's first certificate, and returns nil and no error for a name that is not among the hosts.
func (m *Manager) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	name := strings.ToLower(hello.ServerName)
	if slices.Equal(hello.SupportedProtos, []string{Protocol}) {
		return m.store.readCertificate(name, tlsAnswerFile) // whatever the hosts: a newer worker may have more
	}
	if h := (*m.hosts.Load())[name]; h != nil {
		return h.certificate()
	}
	return nil, nil
}
