package proxydial

import (
	"errors"
	"net"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/brisk/brisk/client"
	"github.com/brisk/brisk/internal/msgstate"
)

// FromEnvironment is Dialer.Configure with the proxies that HTTP_PROXY, HTTPS_PROXY and NO_PROXY name.
// Give it to a Client's ConfigureClient field.
func FromEnvironment(hc *client.HostClient) error {
	return (&Dialer{Config: *httpproxy.FromEnvironment()}).Configure(hc)
}

// Via returns Dialer.Configure for one proxy, for a Client's ConfigureClient field. An empty proxy means none.
func Via(proxy string) func(hc *client.HostClient) error {
	return (&Dialer{Config: httpproxy.Config{HTTPProxy: proxy, HTTPSProxy: proxy}}).Configure
}

// Configure makes hc, which must not have made a call yet, use the proxies of Config, over IPv4 or IPv6.
// It fails if a proxy is malformed, or hc has a dial function of its own.
//
// Unlike with a dial function, http requests go to an HTTP proxy as they are, with the whole URL for
// their target: many proxies open tunnels only to port 443. https and H2C still get a tunnel.
func (d *Dialer) Configure(hc *client.HostClient) error {
	if hc.Dial != nil || hc.DialTimeout != nil {
		return errors.New("brisk: a client that has Dial or DialTimeout cannot be given a proxy too")
	}
	connect := d.tunnel
	if !hc.IsTLS && !hc.H2C {
		connect = d.forward
	}
	dial, err := d.route(d.Config, "tcp", func(string) bool { return hc.IsTLS }, connect)
	hc.Dial = orFailing(dial, err)
	return err
}

// forward connects to a proxy that is to pass requests on to target. A SOCKS proxy knows only tunnels.
func (d *Dialer) forward(network string, proxy *url.URL, target string) (net.Conn, error) {
	if proxy.Scheme != "http" && proxy.Scheme != "https" {
		return d.tunnel(network, proxy, target)
	}
	return d.reach(network, proxy, target, func(conn net.Conn) (net.Conn, error) {
		forwarding := &msgstate.ForwardingConn{Conn: conn, Origin: "http://" + strings.TrimSuffix(target, ":80")}
		if proxy.User != nil {
			forwarding.Credentials = msgstate.BasicCredentials(proxy.User)
		}
		return forwarding, nil
	})
}
