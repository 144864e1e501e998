// Package load sends many requests to one URL, and reports how they fared.
// It imports the root package and those below it.
package load

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/brisk/brisk"
)

// A Plan says what to send, and how much of it. The run ends at Duration or Requests, whichever is set and comes first.
type Plan struct {
	URL   *url.URL // http or https
	Addr  string   // host:port
	TLS   *tls.Config
	HTTP2 bool

	Method      string
	Header      []Field
	Body        []byte
	ContentType string // unless Header has one

	Connections int
	Streams     int // requests at a time on each connection
	Duration    time.Duration
	Requests    int
	Rate        float64 // a second; zero means that each answer is followed by the next request
	Timeout     time.Duration
}

// A Field is one line of the request's header.
type Field struct{ Name, Value string }

// Describe writes what is about to happen.
func (p *Plan) Describe(w io.Writer) {
	parts := []string{p.protocol(), counted(int64(p.Connections), "connection")}
	if p.Streams > 1 {
		parts[1] += " × " + counted(int64(p.Streams), "stream")
	}
	if p.Rate > 0 {
		parts = append(parts, perSecond(p.Rate))
	}
	if p.Requests > 0 {
		parts = append(parts, counted(int64(p.Requests), "request"))
	}
	if p.Duration > 0 {
		parts = append(parts, p.Duration.String())
	}
	body := ""
	if p.ContentType != "" {
		body = fmt.Sprintf(" with %s of %s", counted(int64(len(p.Body)), "byte"), p.newRequest().Header.ContentType())
	}
	fmt.Fprintf(w, "%s %s%s\n%s\n\n", p.Method, p.URL.Redacted(), body, strings.Join(parts, ", "))
}

func (p *Plan) protocol() string {
	if p.HTTP2 {
		return "HTTP/2"
	}
	return "HTTP/1.1"
}

// newClient returns a client of one connection.
func (p *Plan) newClient() *brisk.HostClient {
	secure := p.URL.Scheme == "https"
	return &brisk.HostClient{
		Addr: p.Addr, IsTLS: secure, TLSConfig: p.TLS, DialDualStack: true,
		HTTP2: p.HTTP2 && secure, H2C: p.HTTP2 && !secure,
		MaxConns: 1, MaxConnWaitTimeout: p.Timeout, MaxIdleConnDuration: time.Hour,
		Name: "brisk-bench", DisablePathNormalizing: true,

		MaxIdemponentCallAttempts: 1,    // a retry would hide a failure, and the server would count one more
		StreamResponseBody:        true, // a body of any size takes no memory
	}
}

func (p *Plan) newRequest() *brisk.Request {
	req := new(brisk.Request)
	req.SetRequestURI(p.URL.String())
	req.Header.SetMethod(p.Method)
	if p.ContentType != "" {
		req.Header.SetContentType(p.ContentType)
		req.SetBodyRaw(p.Body)
	}
	for _, f := range p.Header {
		req.Header.Add(f.Name, f.Value)
		req.UseHostHeader = req.UseHostHeader || strings.EqualFold(f.Name, brisk.HeaderHost)
	}
	return req
}
