package test

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/proxy"
)

// The types of TLS records.
const (
	handshakeRecord = 22
	dataRecord      = 23
)

// A trafficKey protects the records of one direction in TLS 1.3, with AES-128-GCM (RFC 8446, 5.2 and 7).
type trafficKey struct {
	secret []byte
	count  uint64
}

func (k *trafficKey) expand(label string, size int) []byte {
	label = "tls13 " + label
	out, _ := hkdf.Expand(sha256.New, k.secret, string([]byte{0, byte(size), byte(len(label))})+label+"\x00", size)
	return out
}

func (k *trafficKey) update() { k.secret, k.count = k.expand("traffic upd", sha256.Size), 0 }

// next returns the cipher and the nonce for the next record.
func (k *trafficKey) next() (cipher.AEAD, []byte) {
	block, _ := aes.NewCipher(k.expand("key", 16))
	aead, _ := cipher.NewGCM(block)
	nonce := k.expand("iv", aead.NonceSize())
	binary.BigEndian.PutUint64(nonce[4:], binary.BigEndian.Uint64(nonce[4:])^k.count)
	k.count++
	return aead, nonce
}

// A rekeyer is a TLS peer that can ask for a KeyUpdate, which crypto/tls never does. It leaves only the handshake to that.
type rekeyer struct {
	net.Conn
	in, out  trafficKey
	received bytes.Buffer
	answers  int // KeyUpdates received
}

// A byteWiseConn keeps a handshake from reading ahead.
type byteWiseConn struct{ net.Conn }

func (c byteWiseConn) Read(p []byte) (int, error) { return c.Conn.Read(p[:1]) }

func newRekeyer(t *testing.T, conn net.Conn, isClient bool, protocols ...string) *rekeyer {
	var keys bytes.Buffer
	config, side := serverTLS(t), tls.Server
	config.InsecureSkipVerify, config.SessionTicketsDisabled, config.KeyLogWriter, config.NextProtos = true, true, &keys, protocols
	if isClient {
		side = tls.Client
	}
	secure := side(byteWiseConn{conn}, config)
	must(t, secure.Handshake())
	if secure.ConnectionState().CipherSuite != tls.TLS_AES_128_GCM_SHA256 {
		t.Skip("needs a processor with AES")
	}
	keyOf := func(name string) trafficKey {
		secret, err := hex.DecodeString(regexp.MustCompile(name + `_TRAFFIC_SECRET_0 \w+ (\w+)`).FindStringSubmatch(keys.String())[1])
		must(t, err)
		return trafficKey{secret: secret}
	}
	if isClient {
		return &rekeyer{Conn: conn, in: keyOf("SERVER"), out: keyOf("CLIENT")}
	}
	return &rekeyer{Conn: conn, in: keyOf("CLIENT"), out: keyOf("SERVER")}
}

func (r *rekeyer) send(kind byte, content []byte) error {
	aead, nonce := r.out.next()
	header := binary.BigEndian.AppendUint16([]byte{dataRecord, 3, 3}, uint16(len(content)+1+aead.Overhead()))
	_, err := r.Conn.Write(aead.Seal(slices.Clone(header), nonce, append(slices.Clone(content), kind), header))
	return err
}

// askForUpdate changes the key, and asks the other end to do the same.
func (r *rekeyer) askForUpdate(t *testing.T) {
	must(t, r.send(handshakeRecord, []byte{24, 0, 0, 1, 1}))
	r.out.update()
}

func (r *rekeyer) Write(p []byte) (int, error) { return len(p), r.send(dataRecord, p) }

func (r *rekeyer) Read(p []byte) (int, error) {
	for r.received.Len() == 0 {
		header := make([]byte, 5)
		if _, err := io.ReadFull(r.Conn, header); err != nil {
			return 0, err
		}
		record := make([]byte, binary.BigEndian.Uint16(header[3:]))
		if _, err := io.ReadFull(r.Conn, record); err != nil {
			return 0, err
		}
		aead, nonce := r.in.next()
		content, err := aead.Open(nil, nonce, record, header)
		if err != nil {
			return 0, err
		}
		switch last := len(content) - 1; content[last] {
		case dataRecord:
			r.received.Write(content[:last])
		case handshakeRecord:
			r.in.update()
			r.answers++
		default:
			return 0, io.EOF
		}
	}
	return r.received.Read(p)
}

// rekeyerInBubble returns a client of server.
func rekeyerInBubble(t *testing.T, server *brisk.Server, protocols ...string) *rekeyer {
	pipe, config := memconn.NewPipeConns(), serverTLS(t)
	config.NextProtos = protocols
	go server.ServeConn(tls.Server(pipe.Conn2(), config))
	t.Cleanup(func() { pipe.Conn1().Close() })
	return newRekeyer(t, pipe.Conn1(), true, protocols...)
}

// The answer to a KeyUpdate is written during a read. If it meets a deadline that an earlier write has left, the keys are out of step.
func TestKeyUpdateIsAnsweredLongAfterTheLastWrite(t *testing.T) {
	testCertificate() // other tests share it, so it must be dated by the real clock
	const silence = 5 * time.Minute
	servers := map[string]func() *brisk.Server{
		"default timeouts": func() *brisk.Server { return &brisk.Server{Handler: sayOK} },
		"WriteTimeout":     func() *brisk.Server { return &brisk.Server{Handler: sayOK, WriteTimeout: time.Second} },
		"SetWriteDeadline": func() *brisk.Server {
			return &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
				ctx.SetWriteDeadline(time.Now().Add(time.Second))
				sayOK(ctx)
			}}
		},
	}
	inBubble := func(name string, test func(*testing.T)) { t.Run(name, func(t *testing.T) { synctest.Test(t, test) }) }
	for name, newServer := range servers {
		inBubble("HTTP1, "+name, func(t *testing.T) {
			r := rekeyerInBubble(t, newServer())
			p := newPeer(t, r)
			p.send(get("/")).reply().is(200, "ok")
			time.Sleep(silence)
			r.askForUpdate(t)
			p.send(get("/")).reply().is(200, "ok")
			equal(t, "answers", r.answers, 1)
		})
		inBubble("HTTP2, "+name, func(t *testing.T) {
			r := rekeyerInBubble(t, newServer(), "h2")
			f := newFramer(t, r)
			f.request(1, true, "GET", "/")
			f.expectData(1, "ok")
			time.Sleep(silence)
			r.askForUpdate(t)
			f.request(3, true, "GET", "/")
			f.expectData(3, "ok")
			equal(t, "answers", r.answers, 1)
		})
	}

	inBubble("a tunnel of the proxy", func(t *testing.T) {
		near, backend := net.Pipe()
		go func() {
			defer backend.Close()
			if _, err := http.ReadRequest(bufio.NewReader(backend)); err == nil {
				io.WriteString(backend, switchingToEcho)
				io.Copy(backend, backend)
			}
		}()
		gateway, err := proxy.New(proxy.Config{Backends: []string{"backend.test"}, Dial: func(string) (net.Conn, error) { return near, nil }})
		must(t, err)
		defer gateway.Close()
		r := rekeyerInBubble(t, &brisk.Server{Handler: gateway.Handle})
		p := newPeer(t, r)
		p.send(get("/", "Connection: upgrade", "Upgrade: echo")).reply().is(101, "")
		for range 2 {
			_, err := io.ReadFull(p.send("ping").in, make([]byte, 4))
			must(t, err)
			time.Sleep(silence)
			r.askForUpdate(t)
		}
		equal(t, "answers", r.answers, 1)
	})

	inBubble("the client", func(t *testing.T) {
		pipe := memconn.NewPipeConns()
		client := &brisk.HostClient{
			Addr: "example.test", IsTLS: true, TLSConfig: &tls.Config{InsecureSkipVerify: true}, WriteTimeout: time.Second, ReadTimeout: time.Hour,
			Dial: func(string) (net.Conn, error) { return pipe.Conn1(), nil },
		}
		defer client.CloseIdleConnections()
		results := make(chan error, 2)
		go func() {
			for range 2 {
				_, _, err := client.Get(nil, "https://example.test/")
				results <- err
			}
		}()
		r := newRekeyer(t, pipe.Conn2(), false)
		p := newPeer(t, r)
		for range 2 {
			_, err := http.ReadRequest(p.in)
			must(t, err)
			time.Sleep(10 * time.Second)
			r.askForUpdate(t)
			p.send("HTTP/1.1 204 No Content\r\n\r\n")
			must(t, receive(t, results))
		}
		equal(t, "answers", r.answers, 1)
	})
}

func TestKeyUpdateReachesAParkedConnection(t *testing.T) {
	each(t, []transport{engineTLS, engineListenTLS}, func(t *testing.T, tr transport) {
		r := newRekeyer(t, dialListener(t, tr.handle(t, sayOK).listener), true)
		p := newPeer(t, r)
		for range 3 {
			r.askForUpdate(t)
			p.send(get("/")).reply().is(200, "ok")
		}
		equal(t, "answers", r.answers, 3)
	})
}
