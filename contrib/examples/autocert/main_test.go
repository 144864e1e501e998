package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/memconn"
	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
)

const host = "site.test"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// noIssuer fails the test in place of any request to the issuer.
type noIssuer struct{ t *testing.T }

func (n noIssuer) RoundTrip(r *http.Request) (*http.Response, error) {
	n.t.Errorf("the manager asked for %s", r.URL)
	return nil, errors.New("no issuer")
}

func offlineManager(t *testing.T) *autocert.Manager {
	manager := newManager(t.TempDir(), []string{host})
	manager.Client = &acme.Client{DirectoryURL: "https://issuer.invalid/", HTTPClient: &http.Client{Transport: noIssuer{t}}}
	return manager
}

// issue puts a certificate for host in the cache, and returns a pool that trusts only it.
func issue(t *testing.T, cache autocert.Cache, name string) *x509.CertPool {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{host}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 3, 0)}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	must(t, err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	must(t, cache.Put(t.Context(), name, append(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}), cert...)))
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(cert)
	return pool
}

func TestHandshakesGetTheManagersCertificates(t *testing.T) {
	manager := offlineManager(t)
	site, challenge := issue(t, manager.Cache, host), issue(t, manager.Cache, host+"+token")
	secure, _ := newServers(manager)
	ln := memconn.NewInmemoryListener()
	go secure.ServeTLS(ln, "", "")
	defer secure.Shutdown()

	browser := &http.Client{Transport: &http.Transport{
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return ln.Dial() },
		TLSClientConfig: &tls.Config{RootCAs: site}, ForceAttemptHTTP2: true,
	}}
	defer browser.CloseIdleConnections()
	resp, err := browser.Get("https://" + host)
	must(t, err)
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); string(body) != "Hello over TLS\n" {
		t.Errorf("got %q", body)
	}

	handshake := func(config *tls.Config) error {
		conn, err := ln.Dial()
		must(t, err)
		defer conn.Close()
		return tls.Client(conn, config).Handshake()
	}
	must(t, handshake(&tls.Config{ServerName: host, RootCAs: challenge, NextProtos: []string{acme.ALPNProto}}))
	if handshake(&tls.Config{ServerName: "unlisted.test", InsecureSkipVerify: true}) == nil {
		t.Error("a host that is not listed got a certificate")
	}
}

func TestPlainServerAnswersChallengesAndRedirects(t *testing.T) {
	manager := offlineManager(t)
	must(t, manager.Cache.Put(t.Context(), "abc+http-01", []byte("proof")))
	_, plain := newServers(manager)
	if resp := brisktest.Get(t, plain.Handler, "http://"+host+"/.well-known/acme-challenge/abc"); string(resp.Body()) != "proof" {
		t.Errorf("got %s", resp)
	}
	if resp := brisktest.Get(t, plain.Handler, "http://"+host+"/a?b"); string(resp.Header.Peek("Location")) != "https://"+host+"/a?b" {
		t.Errorf("got %s", resp)
	}
}
