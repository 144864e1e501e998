package proxydial

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/brisk/brisk/client"
	"github.com/brisk/brisk/internal/positive"
)

// defaultConnectTimeout bounds a proxy's answer when ConnectTimeout does not.
const defaultConnectTimeout = 30 * time.Second

// A Dialer configures clients and makes dial functions. Its fields must not change once it has done either.
type Dialer struct {
	// TCPDialer connects to the proxy, and to hosts that need none.
	client.TCPDialer

	// Config names the proxies, and the hosts that are reached directly. Those include localhost and
	// loopback addresses, unless one proxy serves both schemes and NoProxy is empty.
	httpproxy.Config

	// DialDualStack allows IPv6 in dial functions, as Configure always does. It takes the place of the client's field of that name.
	DialDualStack bool

	// Timeout bounds the TCP connection. Zero means client.DefaultDialTimeout.
	Timeout time.Duration

	// ConnectTimeout bounds the TLS handshake with a proxy and its opening of a tunnel, together. Zero means 30 s.
	ConnectTimeout time.Duration
}

// DialerFunc makes a function a Dialer of golang.org/x/net/proxy.
type DialerFunc func(network, addr string) (net.Conn, error)

// Dial calls d.
func (d DialerFunc) Dial(network, addr string) (net.Conn, error) { return d(network, addr) }

// Dial connects to addr directly, over "tcp4" or, for both families, "tcp".
// It lets d be the forward dialer of golang.org/x/net/proxy.
func (d *Dialer) Dial(network, addr string) (net.Conn, error) {
	timeout := positive.Or(d.Timeout, client.DefaultDialTimeout)
	switch network {
	case "tcp4":
		return d.DialTimeout(addr, timeout)
	case "tcp":
		return d.DialDualStackTimeout(addr, timeout)
	}
	return nil, fmt.Errorf("brisk: cannot dial network %q: want tcp or tcp4", network)
}

// GetDialFunc returns a dial function that follows Config, or the environment if useEnv is set.
// A dial function is not told the scheme, so it takes port 443 for https and any other for http.
func (d *Dialer) GetDialFunc(useEnv bool) (client.DialFunc, error) {
	return d.dialFunc(useEnv, func(addr string) bool { return strings.HasSuffix(addr, ":443") })
}

// GetDialFuncForTLS is GetDialFunc for a HostClient whose IsTLS is known, whatever its port.
func (d *Dialer) GetDialFuncForTLS(useEnv, isTLS bool) (client.DialFunc, error) {
	return d.dialFunc(useEnv, func(string) bool { return isTLS })
}

func (d *Dialer) dialFunc(useEnv bool, isTLS func(addr string) bool) (client.DialFunc, error) {
	config := d.Config
	if useEnv {
		config = *httpproxy.FromEnvironment()
	}
	network := "tcp4"
	if d.DialDualStack {
		network = "tcp"
	}
	return d.route(config, network, isTLS, d.tunnel)
}

// A connectFunc returns a connection that leads to target through proxy.
type connectFunc func(network string, proxy *url.URL, target string) (net.Conn, error)

// route returns a dial function that calls connect for each address that config gives a proxy.
func (d *Dialer) route(config httpproxy.Config, network string, isTLS func(addr string) bool, connect connectFunc) (client.DialFunc, error) {
	choose, err := chooser(config)
	if err != nil {
		return nil, err
	}
	return func(addr string) (net.Conn, error) {
		target := &url.URL{Scheme: "http", Host: client.AddMissingPort(addr, isTLS(addr))}
		if isTLS(addr) {
			target.Scheme = "https"
		}
		proxy, err := choose(target)
		switch {
		case err != nil:
			return nil, fmt.Errorf("brisk: choosing a proxy: %w", err)
		case proxy == nil:
			return d.Dial(network, target.Host)
		}
		return connect(network, proxy, target.Host)
	}, nil
}

// chooser returns a function that gives the proxy for a target, or nil for none.
func chooser(config httpproxy.Config) (func(target *url.URL) (*url.URL, error), error) {
	plain, err := parseProxy(config.HTTPProxy)
	if err != nil {
		return nil, err
	}
	if _, err := parseProxy(config.HTTPSProxy); err != nil {
		return nil, err
	}
	if config.HTTPProxy == config.HTTPSProxy && config.NoProxy == "" && !config.CGI {
		return func(*url.URL) (*url.URL, error) { return plain, nil }, nil
	}
	return config.ProxyFunc(), nil
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// parseProxy returns nil for an empty text. Its errors do not quote the text, which may hold a password.
func parseProxy(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	proxy, err := url.Parse(text)
	if err != nil || proxy.Host == "" {
		return nil, errors.New("brisk: invalid proxy: want [scheme://][user:password@]host[:port], with special characters percent-encoded")
	}
	if defaultPorts[proxy.Scheme] == "" {
		return nil, fmt.Errorf("brisk: unknown proxy scheme %q: want http, https, socks5 or socks5h", proxy.Scheme)
	}
	return proxy, nil
}
