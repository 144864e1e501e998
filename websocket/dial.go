package websocket

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/wire/fields"
)

const (
	dialTimeout = 30 * time.Second
	maxInterim  = 16 // 1xx responses before the answer
)

var (
	errURL         = errors.New("brisk: a WebSocket URL needs the scheme ws, wss, http or https, a host, and no fragment")
	errInterim     = errors.New("brisk: too many interim responses to a WebSocket handshake")
	errNotUpgraded = errors.New("brisk: the server switched to something other than a WebSocket")
	errProof       = errors.New("brisk: the server's Sec-WebSocket-Accept is wrong")
)

// Dial opens a WebSocket to a ws or wss URL; http and https mean the same. opts may be nil.
// ctx limits the dial and the handshake, to 30 s if it has no deadline, and has no effect afterwards.
//
// A user and password in the URL are sent as Basic credentials, unless opts.Header has its own.
// Any answer but 101 is an error, even a redirect: see DialOptions.Response.
func Dial(ctx context.Context, u string, opts *DialOptions) (*Conn, error) {
	if opts == nil {
		opts = new(DialOptions)
	}
	resp := cmp.Or(opts.Response, new(brisk.Response))
	resp.Reset()
	target, err := parseURL(u)
	if err = cmp.Or(err, checkOptions(opts.Subprotocols, opts.CompressionMode), ctx.Err()); err != nil {
		return nil, err
	}
	nonce := make([]byte, nonceSize)
	_, _ = rand.Read(nonce) // never fails
	key := base64.StdEncoding.EncodeToString(nonce)
	request, err := opts.request(target, key)
	if err != nil {
		return nil, err
	}

	ctx, cancel := withDeadline(ctx, 0, dialTimeout)
	defer cancel()
	c, err := opts.connect(ctx, target)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { c.CloseNow() })
	if err = c.exchange(request, &resp.Header); err == nil {
		err = c.adopt(&resp.Header, key, opts)
	}
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.CloseNow()
		return nil, err
	}
	return c, nil
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("brisk: bad WebSocket URL: %w", errors.Unwrap(err)) // the wrapper would show a password
	}
	knownScheme := isSecure(u) || u.Scheme == "ws" || u.Scheme == "http"
	if !knownScheme || u.Hostname() == "" || strings.Contains(text, "#") {
		return nil, errURL
	}
	return u, nil
}

func isSecure(u *url.URL) bool { return u.Scheme == "wss" || u.Scheme == "https" }

// request returns the bytes of the client's handshake.
func (opts *DialOptions) request(target *url.URL, key string) ([]byte, error) {
	var h, extra brisk.RequestHeader
	if opts.Header != nil {
		opts.Header.CopyTo(&extra) // even reading may change a header, and other dials may share it
	}
	h.DisableNormalizing() // some servers know the handshake's fields only in the RFC's spelling
	h.SetRequestURI(target.RequestURI())
	h.SetHost(cmp.Or(list(&extra, brisk.HeaderHost), target.Host))
	h.Set(brisk.HeaderUpgrade, "websocket")
	h.Set(brisk.HeaderConnection, "Upgrade")
	h.Set(keyField, key)
	h.Set(versionField, version)
	if len(opts.Subprotocols) > 0 {
		h.Set(protocolField, strings.Join(opts.Subprotocols, ", "))
	}
	if opts.CompressionMode != CompressionDisabled {
		h.Set(extensionsField, offer(opts.CompressionMode).String())
	}
	if target.User != nil && len(values(&extra, brisk.HeaderAuthorization)) == 0 {
		h.Set(brisk.HeaderAuthorization, msgstate.BasicCredentials(target.User))
	}
	for name, value := range extra.All() {
		if isReserved(string(name)) {
			return nil, fmt.Errorf("brisk: DialOptions.Header may not have the field %q", name)
		}
		if !fields.EqualFold(string(name), brisk.HeaderHost) {
			h.AddBytesKV(name, value)
		}
	}
	return h.AppendBytes(nil), nil
}

// connect returns a Conn that still needs its handshake. That of TLS comes with the first write.
func (opts *DialOptions) connect(ctx context.Context, target *url.URL) (*Conn, error) {
	dial, port := opts.Dial, "80"
	if dial == nil {
		dial = func(addr string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", addr) }
	}
	if isSecure(target) {
		port = "443"
	}
	bare, err := dial(net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), port)))
	if err != nil {
		return nil, fmt.Errorf("brisk: cannot dial a WebSocket: %w", err)
	}
	nc := bare
	if isSecure(target) {
		config := cmp.Or(opts.TLSConfig, new(tls.Config)).Clone()
		config.ServerName = cmp.Or(config.ServerName, target.Hostname())
		config.NextProtos = slices.DeleteFunc(slices.Clone(config.NextProtos), func(name string) bool { return name == "h2" })
		nc = tls.Client(bare, config)
	}
	return newConn(nc, bare, settings{
		client: true, bufferSize: opts.ReadBufferSize, maxMessage: opts.MaxMessageSize,
		readTimeout: opts.ReadTimeout, writeTimeout: opts.WriteTimeout, threshold: opts.CompressionThreshold,
	}), nil
}

// exchange sends the request and reads the head of the answer. Frames behind that stay in the buffer.
func (c *Conn) exchange(request []byte, answer *brisk.ResponseHeader) error {
	if _, err := c.nc.Write(request); err != nil {
		return fmt.Errorf("brisk: cannot send a WebSocket handshake: %w", err)
	}
	for range maxInterim + 1 {
		if err := msgstate.ReadResponseHead(msgstate.ResponseHeadOf(answer), c.in, positive.Or(c.bufferSize, msgstate.MaxResponseHead)); err != nil {
			return fmt.Errorf("brisk: cannot read the answer to a WebSocket handshake: %w", err)
		}
		if status := answer.StatusCode(); status == brisk.StatusSwitchingProtocols {
			return nil
		} else if status >= brisk.StatusOK {
			return fmt.Errorf("brisk: the server refused a WebSocket with status %d", status)
		}
	}
	return errInterim
}

// adopt checks the server's answer (RFC 6455, 4.1), and takes on what that chose.
func (c *Conn) adopt(answer header, key string, opts *DialOptions) (err error) {
	c.subprotocol = list(answer, protocolField)
	switch {
	case !asksForUpgrade(answer):
		return errNotUpgraded
	case list(answer, acceptField) != proofOf(key):
		return errProof
	case c.subprotocol != "" && !slices.Contains(opts.Subprotocols, c.subprotocol):
		return fmt.Errorf("brisk: the server chose the WebSocket subprotocol %q, which was not offered", c.subprotocol)
	}
	c.compression, err = acceptAnswer(list(answer, extensionsField), opts.CompressionMode)
	return err
}
