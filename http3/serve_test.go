package http3

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quic-go/quic-go/http3"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/preforkipc"
	"github.com/brisk/brisk/nethttp"
	"github.com/brisk/brisk/websocket"
)

func writeCertificate(t *testing.T, dir, host string) (certFile, keyFile string) {
	cert, key, err := brisk.GenerateTestCertificate(host)
	must(t, err)
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	must(t, errors.Join(os.WriteFile(certFile, cert, 0o600), os.WriteFile(keyFile, key, 0o600)))
	return certFile, keyFile
}

func freeAddr(t *testing.T) string {
	ln, conn, err := listen("4", "127.0.0.1:0")
	must(t, err)
	must(t, errors.Join(ln.Close(), conn.Close()))
	return ln.Addr().String()
}

// fetch gets a page on a new connection with a client that is not brisk's, once the server is up.
func fetch(t *testing.T, addr string, overQUIC bool) (resp *http.Response, body string) {
	config := &tls.Config{InsecureSkipVerify: true}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: config}, Timeout: patience}
	if overQUIC {
		transport := &http3.Transport{TLSClientConfig: config}
		defer transport.Close()
		client.Transport = transport
	}
	defer client.CloseIdleConnections()
	var err error
	eventually(t, "the server answers", func() bool {
		resp, err = client.Get("https://" + addr)
		return err == nil
	})
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp, string(text)
}

func checkBothProtocols[S Server](t *testing.T, server S, shutdown func(context.Context) error, result error) {
	addr, served := freeAddr(t), make(chan error, 1)
	certFile, keyFile := writeCertificate(t, t.TempDir(), "a.test")
	go func() { served <- ListenAndServeTLS(server, addr, certFile, keyFile) }()
	resp, body := fetch(t, addr, false)
	equal(t, "over TCP", body, "HTTP/1.1")
	equal(t, "Alt-Svc", resp.Header.Get("Alt-Svc"), `h3="`+strings.TrimPrefix(addr, "127.0.0.1")+`"; ma=86400`)
	_, body = fetch(t, addr, true)
	equal(t, "over QUIC", body, "HTTP/3.0")

	must(t, shutdown(t.Context()))
	conn, err := net.ListenPacket("udp4", addr)
	must(t, err)
	conn.Close()
	equal(t, "result", receive(t, served), result)
}

// These two are not parallel, since another test could take the port that they have let go.

func TestListenAndServeTLSServesBothProtocols(t *testing.T) {
	server := &brisk.Server{Handler: sayProtocol}
	checkBothProtocols(t, server, server.ShutdownWithContext, nil)
}

func TestNetHTTPServerIsServedToo(t *testing.T) {
	type key struct{}
	server := &nethttp.Server{
		BaseContext: func(net.Listener) context.Context { return context.WithValue(context.Background(), key{}, "HTTP/") },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.TLS != nil && r.Body == http.NoBody && strings.HasPrefix(r.RemoteAddr, "127.0.0.1:") {
				fmt.Fprintf(w, "%s%d.%d", r.Context().Value(key{}), r.ProtoMajor, r.ProtoMinor)
			}
		}),
	}
	checkBothProtocols(t, server, server.Shutdown, http.ErrServerClosed)
}

func TestRenewedCertificateIsServed(t *testing.T) {
	t.Parallel()
	dir, server := t.TempDir(), &brisk.Server{Handler: sayProtocol}
	must(t, server.AppendCert(writeCertificate(t, dir, "old.test")))
	conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
	must(t, err)
	go func() { _ = Serve(server, conn, nil) }()
	defer server.Shutdown()
	name := func() string {
		resp, _ := fetch(t, conn.LocalAddr().String(), true)
		return resp.TLS.PeerCertificates[0].DNSNames[0]
	}
	equal(t, "name", name(), "old.test")
	writeCertificate(t, dir, "new.test")
	eventually(t, "the new certificate is served", func() bool { return name() == "new.test" })
}

func TestHandlersOwnAltSvcStands(t *testing.T) {
	t.Parallel()
	s := start(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) { ctx.Response.Header.Set("alt-svc", `h3=":443"`) }})
	resp, _ := fetch(t, s.addr, false)
	equal(t, "Alt-Svc", fmt.Sprint(resp.Header["Alt-Svc"]), `[h3=":443"]`)
}

func TestWhatCannotBeServedIsRefusedClearly(t *testing.T) {
	expect := func(err error, text string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
	addr := freeAddr(t)
	expect(ListenAndServeTLS(new(brisk.Server), addr, "", ""), "needs a certificate")
	expect(ListenAndServeTLS(new(nethttp.Server), addr, "", ""), "needs a certificate")
	expect(ListenAndServeTLS(new(brisk.Server), addr, "missing.pem", "missing.pem"), "missing.pem")
	conn, err := net.ListenPacket("udp4", addr)
	must(t, err)
	expect(ListenAndServeTLS(&brisk.Server{TLSConfig: serverTLS()}, addr, "", ""), "listen udp4")
	expect(Serve(new(brisk.Server), conn, new(tls.Config)), "needs a certificate")
	t.Setenv(preforkipc.ChildVariable, "1")
	expect(ListenAndServeTLS(&brisk.Server{TLSConfig: serverTLS()}, addr, "", ""), "prefork")
	expect(Serve(new(brisk.Server), conn, serverTLS()), "prefork")
}

func TestWebSocketIsRefusedClearly(t *testing.T) {
	t.Parallel()
	s := start(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) { _ = websocket.Accept(ctx, nil, func(*websocket.Conn) {}) }})
	equal(t, "answer", s.dial().ask(request("GET", "/")), "400 a WebSocket needs HTTP/1.1")
}
