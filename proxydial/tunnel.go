package proxydial

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"time"

	socks "golang.org/x/net/proxy"

	"github.com/brisk/brisk/client"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// maxAnswer bounds all that an HTTP proxy says before the tunnel opens.
const maxAnswer = 16 << 10

// tunnel connects to proxy and has it connect to target.
func (d *Dialer) tunnel(network string, proxy *url.URL, target string) (net.Conn, error) {
	return d.reach(network, proxy, target, func(conn net.Conn) (net.Conn, error) {
		if proxy.Scheme == "http" || proxy.Scheme == "https" {
			return conn, askHTTP(conn, proxy.User, target)
		}
		return conn, askSOCKS(conn, addressOf(proxy), proxy.User, target)
	})
}

func addressOf(proxy *url.URL) string {
	return net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), defaultPorts[proxy.Scheme]))
}

// reach connects to proxy, and has open prepare the connection for target within ConnectTimeout.
func (d *Dialer) reach(network string, proxy *url.URL, target string, open func(net.Conn) (net.Conn, error)) (net.Conn, error) {
	if !http1.IsOneWord([]byte(target)) {
		return nil, fmt.Errorf("brisk: invalid address %q", target)
	}
	wire, err := d.Dial(network, addressOf(proxy))
	if err != nil {
		return nil, err
	}

	wire.SetDeadline(time.Now().Add(positive.Or(d.ConnectTimeout, defaultConnectTimeout)))
	conn := wire
	if proxy.Scheme == "https" {
		secure := tls.Client(wire, &tls.Config{ServerName: proxy.Hostname()})
		// The wrapper hides the Handshake method, from which a client would infer TLS to the target.
		conn, err = struct{ net.Conn }{secure}, secure.Handshake()
	}
	if err == nil {
		conn, err = open(conn)
	}
	if err == nil {
		wire.SetDeadline(time.Time{})
		return conn, nil
	}
	wire.Close()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, client.ErrDialTimeout
	}
	return nil, fmt.Errorf("brisk: cannot reach %s through proxy %s: %w", target, addressOf(proxy), err)
}

func askHTTP(conn net.Conn, user *url.Userinfo, target string) error {
	request := "CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n"
	if user != nil {
		request += "Proxy-Authorization: " + msgstate.BasicCredentials(user) + "\r\n"
	}
	if _, err := io.WriteString(conn, request+"\r\n"); err != nil {
		return err
	}
	for budget := maxAnswer; ; {
		var head fields.ResponseHeader
		size, err := readHead(conn, &head, budget)
		budget -= size
		switch status := head.Status; {
		case err != nil:
			return err
		case status >= 300:
			return fmt.Errorf("it answered %d %s", status, http1.StatusText(status))
		case status >= 200:
			skipBody(conn, min(head.Length, budget))
			return nil
		}
	}
}

// skipBody drops the body that some proxies send with their consent. Others only declare one, so it hardly waits.
func skipBody(conn net.Conn, length int) {
	if length > 0 {
		conn.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
		_, _ = io.CopyN(io.Discard, conn, int64(length)) // the tunnel's first read reports a real failure
	}
}

// readHead reads a byte at a time, because what follows the head belongs to the tunnel.
func readHead(conn io.Reader, head *fields.ResponseHeader, limit int) (size int, err error) {
	var parser http1.Parser
	for in := []byte(nil); size == 0 && err == nil; {
		in = append(in, 0)
		if _, err := io.ReadFull(conn, in[len(in)-1:]); err != nil {
			return 0, err
		}
		size, err = parser.Response(head, in, limit)
	}
	return size, err
}

func askSOCKS(conn net.Conn, addr string, user *url.Userinfo, target string) error {
	var auth *socks.Auth
	if user != nil {
		auth = &socks.Auth{User: user.Username()}
		auth.Password, _ = user.Password()
	}
	dialer, err := socks.SOCKS5("tcp", addr, auth, DialerFunc(func(_, _ string) (net.Conn, error) { return conn, nil }))
	if err == nil {
		_, err = dialer.Dial("tcp", target)
	}
	return err
}
