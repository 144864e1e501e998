package proxydial

import (
	"net"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/brisk/brisk/client"
)

// FasthttpHTTPDialer dials through proxy, which it reaches over IPv4. An empty proxy dials directly.
// If proxy is malformed, every dial says so; Dialer.GetDialFunc says so at once.
func FasthttpHTTPDialer(proxy string) client.DialFunc { return through(proxy, false, 0) }

// FasthttpHTTPDialerTimeout is FasthttpHTTPDialer with timeout for reaching the proxy, and again for its answer.
func FasthttpHTTPDialerTimeout(proxy string, timeout time.Duration) client.DialFunc {
	return through(proxy, false, timeout)
}

// FasthttpHTTPDialerDualStack is FasthttpHTTPDialer over IPv4 or IPv6.
func FasthttpHTTPDialerDualStack(proxy string) client.DialFunc { return through(proxy, true, 0) }

// FasthttpHTTPDialerDualStackTimeout is FasthttpHTTPDialerTimeout over IPv4 or IPv6.
func FasthttpHTTPDialerDualStackTimeout(proxy string, timeout time.Duration) client.DialFunc {
	return through(proxy, true, timeout)
}

// FasthttpSocksDialer dials through a proxy such as "socks5://localhost:1080", which it reaches over IPv4.
// As everywhere, the scheme decides the protocol.
func FasthttpSocksDialer(proxyAddr string) client.DialFunc { return through(proxyAddr, false, 0) }

// FasthttpSocksDialerDualStack is FasthttpSocksDialer over IPv4 or IPv6.
func FasthttpSocksDialerDualStack(proxyAddr string) client.DialFunc {
	return through(proxyAddr, true, 0)
}

// FasthttpProxyHTTPDialer dials as HTTP_PROXY, HTTPS_PROXY and NO_PROXY say when it is called.
func FasthttpProxyHTTPDialer() client.DialFunc { return FasthttpProxyHTTPDialerTimeout(0) }

// FasthttpProxyHTTPDialerTimeout is FasthttpProxyHTTPDialer with timeout for reaching the proxy, and again for its answer.
func FasthttpProxyHTTPDialerTimeout(timeout time.Duration) client.DialFunc {
	return orFailing((&Dialer{Timeout: timeout, ConnectTimeout: timeout}).GetDialFunc(true))
}

func through(proxy string, dualStack bool, timeout time.Duration) client.DialFunc {
	d := &Dialer{
		Config:         httpproxy.Config{HTTPProxy: proxy, HTTPSProxy: proxy},
		DialDualStack:  dualStack,
		Timeout:        timeout,
		ConnectTimeout: timeout,
	}
	return orFailing(d.GetDialFunc(false))
}

// orFailing never returns nil, with which a client would go round the proxy.
func orFailing(dial client.DialFunc, err error) client.DialFunc {
	if err != nil {
		return func(string) (net.Conn, error) { return nil, err }
	}
	return dial
}
