package test

import (
	"crypto/tls"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
)

func TestOCSPStapleLastsAsLongAsItsCertificate(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		server, ln := &brisk.Server{Handler: sayOK}, memconn.NewInmemoryListener()
		must(t, server.AppendCert(writeCertificate(t, dir, "first.test")))
		server.TLSConfig.Certificates[0].OCSPStaple = []byte("good")
		go server.ServeTLS(ln, "", "")
		defer server.Shutdown()

		served := func() string {
			time.Sleep(time.Minute) // so the files are read again
			bare, err := ln.Dial()
			must(t, err)
			conn := tls.Client(bare, &tls.Config{InsecureSkipVerify: true})
			newPeer(t, conn).send(get("/")).reply().is(200, "ok")
			return conn.ConnectionState().PeerCertificates[0].DNSNames[0] + ":" + string(conn.OCSPResponse())
		}
		equal(t, "at first", served(), "first.test:good")
		writeCertificate(t, dir, "renewed.test")
		equal(t, "after a renewal", served(), "renewed.test:")
	})
}
