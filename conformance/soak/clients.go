//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/brisk/brisk"
)

// A client is a library's pool of connections, for one version of HTTP.
// Its retries are turned off, since they would hide a lost request: only the ledger may allow one.
type client interface {
	// do returns what arrived, and the error that kept the rest from arriving.
	do(ctx context.Context, v *visit, c *call) (reply, error)
	closeIdle()
}

func newClients(l *ledger, config *tls.Config) []client {
	return []client{
		newBriskClient(l, config, false), newBriskClient(l, config, true),
		newStandardClient(l, config, false), newStandardClient(l, config, true),
	}
}

func protocolName(http2 bool) string {
	if http2 {
		return "HTTP/2.0"
	}
	return "HTTP/1.1"
}

type briskClient struct{ *brisk.Client }

func newBriskClient(l *ledger, config *tls.Config, http2 bool) briskClient {
	return briskClient{&brisk.Client{
		HTTP2: http2, H2C: http2, TLSConfig: config, Decompress: true, MaxResponseBodySize: maxBodySize,
		MaxIdemponentCallAttempts: 1, MaxConnWaitTimeout: patience, PingTimeout: patience, WriteTimeout: patience,
		Dial: func(addr string) (net.Conn, error) { return l.dial(context.Background(), addr) },
	}}
}

// newPipeline is the one client that retries. A lost POST still fails.
func newPipeline(to *target, config *tls.Config) *brisk.PipelineClient {
	return &brisk.PipelineClient{
		Addr: to.addr(), IsTLS: to.tls, TLSConfig: config, Logger: noLog,
		Dial: dialPatiently, WriteTimeout: patience, MaxIdleConnDuration: time.Second,
	}
}

// dialPatiently stands in for the default dialer, whose 3 s a busy machine can exceed.
func dialPatiently(addr string) (net.Conn, error) { return net.DialTimeout("tcp4", addr, patience) }

func (b briskClient) closeIdle() { b.CloseIdleConnections() }

func (b briskClient) do(ctx context.Context, v *visit, c *call) (r reply, err error) {
	v.client = "brisk " + protocolName(b.HTTP2)
	req, resp := brisk.AcquireRequest(), brisk.AcquireResponse()
	defer brisk.ReleaseRequest(req)
	defer brisk.ReleaseResponse(resp)
	c.fill(req, v.to)
	// A stream cannot be sent again when a draining worker refuses it.
	if c.chunked && (!b.HTTP2 || v.to.role != preforkRole) {
		req.SetBodyStream(bytes.NewReader(c.body), -1)
	}
	streamed := oneIn(2)
	resp.StreamBody = streamed

	ctx = brisk.WithTrace(ctx, &brisk.Trace{GotConn: func(conn net.Conn, _ bool) { v.use(conn) }})
	if err := b.DoContext(ctx, req, resp); err != nil {
		return r, err
	}
	if protocol := string(resp.Header.Protocol()); protocol != protocolName(b.HTTP2) {
		return r, wrong("the response is %s", protocol)
	}
	r = headOf(resp)
	if stream := resp.BodyStream(); streamed && stream != nil {
		r.body, err = readBody(stream)
		return r, errors.Join(err, resp.CloseBodyStream())
	}
	r.body = bytes.Clone(resp.Body())
	return r, nil
}

func (c *call) fill(req *brisk.Request, to *target) {
	req.Header.SetMethod(c.method)
	req.SetRequestURI(to.url("http", c.path))
	for name, value := range c.header {
		req.Header.Set(name, value)
	}
	req.SetBody(c.body)
}

func headOf(resp *brisk.Response) reply {
	return reply{status: resp.StatusCode(), token: token(resp.Header.Peek(tokenField)), coding: string(resp.Header.ContentEncoding())}
}

type standardClient struct {
	*http.Transport
	http2 bool
}

func newStandardClient(l *ledger, config *tls.Config, http2 bool) standardClient {
	var protocols http.Protocols
	protocols.SetHTTP1(!http2)
	protocols.SetHTTP2(http2)
	protocols.SetUnencryptedHTTP2(http2)
	transport := &http.Transport{
		Protocols: &protocols, TLSClientConfig: config.Clone(), MaxIdleConnsPerHost: maxBatch, ExpectContinueTimeout: time.Second,
		DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) { return l.dial(ctx, addr) },
	}
	if !http2 { // it keeps connections that it has never used, which a server closes after 30 s
		transport.IdleConnTimeout = 10 * time.Second
	}
	return standardClient{transport, http2}
}

func (s standardClient) closeIdle() { s.CloseIdleConnections() }

var errDropped = errors.New("the connection was closed without an answer")

func (s standardClient) do(ctx context.Context, v *visit, c *call) (reply, error) {
	v.client = "net/http " + protocolName(s.http2)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A second connection means a retry. Over HTTP/2 that is only of a request which the server has refused.
	connected, retried := false, false
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if retried = connected && !s.http2; retried {
			cancel()
		} else {
			connected = true
			v.use(info.Conn)
		}
	}})
	resp, err := s.RoundTrip(c.request(ctx, v.to))
	if err == nil {
		defer resp.Body.Close()
	}
	switch {
	case retried:
		return reply{}, errDropped
	case err != nil:
		return reply{}, err
	}
	return replyOf(resp, resp.Body)
}
