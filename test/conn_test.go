package test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
)

func upgrade(ctx *brisk.RequestCtx, handler brisk.HijackHandler) {
	ctx.SetStatusCode(101)
	ctx.Hijack(handler)
}

func (p *peer) expectText(want string) {
	p.t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(p.in, got)
	must(p.t, err)
	equal(p.t, "text", string(got), want)
}

func TestHijackerGetsEveryByteAndOutlivesShutdown(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			ctx.Context() // on the portable path, this starts a read
			upgrade(ctx, func(c net.Conn) {
				c.Write(ctx.Path())
				io.CopyN(c, c, int64(len("earlylate")))
			})
		})
		p := s.dial().send(get("/path") + "early")
		p.reply().is(101, "")
		p.expectText("/pathearly")
		must(t, s.Shutdown())
		p.send("late").expectText("late")
		p.expectClosed()
		equal(t, "hijacked", s.Stats().HijackedConns, 1)
	})
}

func TestHijackOptions(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		kept := make(chan net.Conn, 1)
		s := tr.start(t, &brisk.Server{KeepHijackedConns: true, DisableKeepalive: true, Handler: func(ctx *brisk.RequestCtx) {
			ctx.HijackSetNoResponse(ctx.IsPost())
			ctx.Hijack(func(c net.Conn) { kept <- c })
		}})
		p := s.dial().send(post("/", "", "Connection: close"))
		c := receive(t, kept)
		io.WriteString(c, "raw")
		p.expectText("raw")
		c.Close()
		p.expectClosed()

		p = s.dial().send(get("/", "Connection: close"))
		p.reply().is(200, "").closes()
		p.expectClosed()
		equal(t, "hijackers called for a closing request", len(kept), 0)
	})
}

func TestConnStateFollowsAConnectionOnOneHandle(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		type event struct {
			conn  net.Conn
			state brisk.ConnState
		}
		events, inHandler := make(chan event, 10), make(chan net.Conn, 3)
		s := tr.start(t, &brisk.Server{
			ConnState: func(c net.Conn, state brisk.ConnState) { events <- event{c, state} },
			Handler: func(ctx *brisk.RequestCtx) {
				if inHandler <- ctx.Conn(); ctx.IsPost() {
					upgrade(ctx, func(net.Conn) {})
				}
			},
		})
		expect := func(states string) {
			handle := receive(t, inHandler)
			for state := range strings.FieldsSeq(states) {
				got := receive(t, events)
				equal(t, "state", got.state.String(), state)
				equal(t, "handle", got.conn, handle)
			}
			_, isSocket := handle.(syscall.Conn)
			equal(t, "has SyscallConn", isSocket, !tr.tls && !tr.proxied)
		}
		p := s.dial()
		p.send(get("/")).reply()
		expect("new active idle")
		equal(t, "on the engine", s.Stats().EngineConns == 1, tr.engine && hasEngine)
		p.send(get("/")).reply()
		p.Close()
		expect("active idle closed")
		s.ask(post("/", ""))
		expect("new active hijacked")
	})
}

func TestHandleCanBeWrittenAndClosedFromAnywhere(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		idle := make(chan net.Conn, 1)
		s := tr.start(t, &brisk.Server{Handler: sayOK, ConnState: func(c net.Conn, state brisk.ConnState) {
			if state == brisk.StateIdle {
				idle <- c
			}
		}})
		p := s.dial()
		p.send(get("/")).reply()
		handle := receive(t, idle)
		io.WriteString(handle, "bye")
		p.expectText("bye")
		handle.Close()
		p.expectClosed()
		s.awaitNoConns()
	})
}

func TestConnIsTheRealThingWithoutAHook(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) { fmt.Fprintf(ctx, "%T", ctx.Conn()) })
		want := "*net.TCPConn"
		if tr.tls {
			want = "*tls.Conn"
		} else if tr.socket {
			want = "*net.UnixConn"
		} else if tr.proxied {
			want = "*middleware.proxiedConn"
		}
		p := s.dial().send(get("/") + get("/"))
		p.reply().is(200, want)
		p.reply().is(200, want)
		p.send(get("/")).reply().is(200, want)
		equal(t, "on the engine", s.Stats().EngineConns == 1, tr.engine && (tr.tls || tr.proxied) && hasEngine)
	})
}

func TestReduceMemoryUsageServesTheSame(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		p := tr.start(t, &brisk.Server{Handler: echoBody, ReduceMemoryUsage: true, WriteBufferSize: 1}).dial()
		for range 3 {
			p.send(post("/", "a")+post("/", "b")).reply().is(200, "a")
			p.reply().is(200, "b")
		}
	})
}

func TestStatsCountConnectionsByState(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, sayOK)
		s.dial()
		s.dial().send(get("/")).reply()
		s.dial().send(get("/") + "GET").reply()
		s.ask("nonsense\r\n")
		want := brisk.Stats{NewConns: 1, IdleConns: 1, ActiveConns: 1, PortableConns: 3, AcceptedConns: 4, Requests: 2, RejectedMalformed: 1}
		if tr.engine && hasEngine {
			want.EngineConns, want.PortableConns = 3, 0
		}
		s.await("the counts are right", func(stats brisk.Stats) bool {
			stats.HandOffs, stats.BufferedBytes = 0, 0
			return stats == want
		})
	})
}

func TestListenAndServeUNIXReplacesTheFileAndSetsItsMode(t *testing.T) {
	t.Parallel()
	stale := engineUnix.listen(t)
	stale.Close()
	path := stale.Addr().String()
	must(t, os.WriteFile(path, nil, 0o644))
	s := &site{Server: &brisk.Server{Handler: sayOK}, t: t, listener: stale}
	served := make(chan error)
	go func() { served <- s.ListenAndServeUNIX(path, 0o600) }()
	eventually(t, "the socket is ready", func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode() == os.ModeSocket|0o600
	})
	s.ask(get("/")).is(200, "ok")
	must(t, s.Shutdown())
	must(t, receive(t, served))
}

func writeCertificate(t *testing.T, dir, host string) (certFile, keyFile string) {
	cert, key, err := brisk.GenerateTestCertificate(host)
	must(t, err)
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	must(t, os.WriteFile(certFile, cert, 0o600))
	must(t, os.WriteFile(keyFile, key, 0o600))
	return certFile, keyFile
}

// certificateFor shakes hands on conn, asking for name, and returns the name in the server's certificate.
func certificateFor(t *testing.T, conn net.Conn, name string) string {
	defer conn.Close()
	secure := tls.Client(conn, &tls.Config{ServerName: name, InsecureSkipVerify: true})
	must(t, secure.Handshake())
	return secure.ConnectionState().PeerCertificates[0].DNSNames[0]
}

func TestCertificatesAreChosenByName(t *testing.T) {
	each(t, []transport{engineTLS, portableOwnTLS}, func(t *testing.T, tr transport) {
		server, ln := &brisk.Server{Handler: sayOK, Logger: new(logBook)}, tr.listen(t)
		must(t, server.AppendCert(writeCertificate(t, t.TempDir(), "one.test")))
		must(t, server.AppendCertEmbed(testCertificate()))
		certFile, keyFile := writeCertificate(t, t.TempDir(), "two.test")
		go server.ServeTLS(tr.onPath(ln), certFile, keyFile)
		defer server.Shutdown()

		for name, want := range map[string]string{"one.test": "one.test", "two.test": "two.test", "example.test": "example.test", "": "one.test"} {
			conn, err := net.Dial("tcp", ln.Addr().String())
			must(t, err)
			equal(t, "certificate for "+name, certificateFor(t, conn, name), want)
		}
	})
}

func TestCertificatesFollowTheirFiles(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		var log logBook
		server, ln := &brisk.Server{Handler: sayOK, Logger: &log}, memconn.NewInmemoryListener()
		must(t, server.AppendCert(writeCertificate(t, dir, "one.test")))
		certFile, keyFile := writeCertificate(t, t.TempDir(), "two.test")
		go server.ServeTLS(ln, certFile, keyFile)
		defer server.Shutdown()

		served := func() string {
			time.Sleep(2 * time.Second) // so the files are read again
			conn, err := ln.Dial()
			must(t, err)
			return certificateFor(t, conn, "")
		}
		equal(t, "certificate at first", served(), "one.test")
		must(t, os.WriteFile(filepath.Join(dir, "key.pem"), []byte("half written"), 0o600))
		equal(t, "certificate beside a bad key", served(), "one.test")
		log.await(t, "keeping the old certificate")
		writeCertificate(t, dir, "renewed.test")
		equal(t, "certificate after a renewal", served(), "renewed.test")
	})
}

func TestTLSMistakesAreExplained(t *testing.T) {
	t.Parallel()
	certFile, _ := writeCertificate(t, t.TempDir(), "one.test")
	_, otherKey := writeCertificate(t, t.TempDir(), "two.test")
	for want, files := range map[string][2]string{
		"needs a certificate": {}, "does not match": {certFile, otherKey}, "missing.pem": {certFile, "missing.pem"},
	} {
		err := brisk.ListenAndServeTLS("127.0.0.1:0", files[0], files[1], sayOK)
		equal(t, fmt.Sprint(err), strings.Contains(fmt.Sprint(err), want), true)
	}
}

func TestCleartextOnATLSPortIsExplained(t *testing.T) {
	each(t, slices.Concat(http1OverTLS, []transport{engineH2, portableH2}), func(t *testing.T, tr transport) {
		s := tr.handle(t, sayOK)
		s.transport = transport{}
		s.ask(get("/")).is(400, "This port speaks HTTPS.\n")
	})
}

func TestNextProtoTakesTheConnectionsThatChooseIt(t *testing.T) {
	each(t, http1OverTLS, func(t *testing.T, tr transport) {
		server := &brisk.Server{Handler: sayOK}
		server.NextProto("echo/1", func(c net.Conn) error {
			_, err := io.CopyN(c, c.(*tls.Conn), 4)
			return err
		})
		s := tr.start(t, server)
		s.ask(get("/")).is(200, "ok")

		config := clientTLS()
		config.NextProtos = []string{"echo/1"}
		p := newPeer(t, tls.Client(s.dial().bare(), config))
		p.send("ping").expectText("ping")
		p.expectClosed()
	})
}
