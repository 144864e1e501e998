//go:build unix

package servers

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

// aboutHTTP1 names the cases that depend on how an HTTP/1 connection ends.
var aboutHTTP1 = map[string]bool{"compressed, in chunks and ended by close": true, "closed while pooled": true}

// nginxTLS returns listen options with a new certificate, and a configuration that trusts it.
func nginxTLS(t *testing.T) (string, *tls.Config) {
	certificate, key, err := brisk.GenerateTestCertificate("a.test")
	check(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	check(t, os.WriteFile(file, append(certificate, key...), 0o600))
	config := &tls.Config{ServerName: "a.test", RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(certificate)
	return fmt.Sprintf(" ssl; ssl_certificate %[1]q; ssl_certificate_key %[1]q", file), config
}

func TestClientGetsAlongWithNginxOverHTTP2(t *testing.T) {
	secure, trusting := nginxTLS(t)
	for _, site := range []struct {
		name, options, protocol string
		config                  *tls.Config
	}{
		{"cleartext", " http2", "HTTP/2.0", nil},
		{"TLS", " http2" + secure, "HTTP/2.0", trusting},
		{"declined", secure, "HTTP/1.1", trusting},
	} {
		addr := startNginx(t, site.options)
		for name, run := range cases {
			for _, streamed := range []bool{false, true} {
				if aboutHTTP1[name] || name == "relative redirects and loops" && site.config != nil { // its Get is of http
					continue
				}
				t.Run(fmt.Sprint(site.name, ", ", name, ", streamed ", streamed), func(t *testing.T) {
					v := &visit{T: t, client: brisk.HostClient{
						Addr: addr, HTTP2: true, H2C: true, IsTLS: site.config != nil, TLSConfig: site.config, StreamResponseBody: streamed,
					}}
					defer v.client.CloseIdleConnections()
					run(v)
					v.req.Reset()
					v.client.Decompress = true
					if v.expect("GET", "/file", 200, fileText); string(v.resp.Header.Protocol()) != site.protocol {
						t.Errorf("the protocol is %s", v.resp.Header.Protocol())
					}
				})
			}
		}
	}
}

func TestNoPostIsLostAsNginxRetiresHTTP2Connections(t *testing.T) {
	c := &brisk.HostClient{Addr: startNginx(t, " http2; keepalive_requests 200"), H2C: true, MaxConns: 1}
	defer c.CloseIdleConnections()
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			var req brisk.Request
			var resp brisk.Response
			req.Header.SetMethod("POST")
			req.SetRequestURI("http://a.test/hello")
			for range 100 {
				if err := c.DoTimeout(&req, &resp, time.Minute); err != nil || string(resp.Body()) != "hello" {
					t.Errorf("%v, %q", err, resp.Body())
					return
				}
			}
		})
	}
	callers.Wait()
	if dials := c.PoolStats().Dials; dials < 10 {
		t.Errorf("only %d connections were made", dials)
	}
}
