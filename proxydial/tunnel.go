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
	if !http1.IsOneWord([]byte(target)) {
		return nil, fmt.Errorf("brisk: invalid address %q", target)
	}
	addr := net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), defaultPorts[proxy.Scheme]))
	conn, err := d.Dial(network, addr)
	if err != nil {
		return nil, err
	}

	timeout := positive.Or(d.ConnectTimeout, defaultConnectTimeout)
	conn.SetDeadline(time.Now().Add(timeout))
	switch proxy.Scheme {
	case "https":
		// The wrapper hides the Handshake method, from which a client would infer TLS to the target.
		conn = struct{ net.Conn }{tls.Client(conn, &tls.Config{ServerName: proxy.Hostname()})}
		fallthrough
	case "http":
		err = askHTTP(conn, proxy.User, target)
	default:
		err = askSOCKS(conn, addr, proxy.User, target)
	}
	if err == nil {
		conn.SetDeadline(time.Time{})
		return conn, nil
	}
	conn.Close()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, client.ErrDialTimeout
	}
	return nil, fmt.Errorf("brisk: proxy %s opened no tunnel to %s: %w", addr, target, err)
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
