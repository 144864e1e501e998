package nethttp_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const greeting = http2.ClientPreface + "\x00\x00\x00\x04\x00\x00\x00\x00\x00"

func withHTTP2(config *http.HTTP2Config, handler http.HandlerFunc) func() *http.Server {
	return func() *http.Server {
		return &http.Server{HTTP2: config, Protocols: protocols(true, true), Handler: handler}
	}
}

func TestHTTP2SizesReachThePeer(t *testing.T) {
	config := &http.HTTP2Config{MaxConcurrentStreams: 7, MaxDecoderHeaderTableSize: 100, MaxReceiveBufferPerStream: 70_000, MaxReceiveBufferPerConnection: 80_000}
	eachRig(t, func(t *testing.T, r rig) {
		addr, _ := r.start(t, withHTTP2(config, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, must(io.Copy(io.Discard, r.Body))) })())
		c, in := send(t, addr, greeting)
		frames := http2.NewFramer(c, in)
		settings := must(frames.ReadFrame()).(*http2.SettingsFrame)
		for id, want := range map[http2.SettingID]uint32{http2.SettingMaxConcurrentStreams: 7, http2.SettingHeaderTableSize: 100, http2.SettingInitialWindowSize: 70_000} {
			got, _ := settings.Value(id)
			equal(t, id.String(), got, want)
		}
		for {
			if grant, ok := must(frames.ReadFrame()).(*http2.WindowUpdateFrame); ok {
				equal(t, "the connection's window", 65_535+grant.Increment, 80_000)
				break
			}
		}
		if r != standard { // it shrinks its table before the client can know
			equal(t, "an upload", bodyOf(newClient(t, true).Post("http://"+addr, "", strings.NewReader(filler))), fmt.Sprint(len(filler)))
		}
	})
}

// request opens stream 1 with "GET /".
func request(frames *http2.Framer) {
	frames.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, EndHeaders: true, EndStream: true, BlockFragment: []byte("\x82\x86\x84\x01\x01a")})
}

func TestHTTP2EncoderKeepsToItsTable(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		addr, _ := r.start(t, withHTTP2(&http.HTTP2Config{MaxEncoderHeaderTableSize: 64}, hello)())
		frames := http2.NewFramer(send(t, addr, greeting))
		request(frames)
		for {
			if head, ok := must(frames.ReadFrame()).(*http2.HeadersFrame); ok {
				block := head.HeaderBlockFragment()
				equal(t, "the table's new size", string(block[:2]), "\x3f\x21")
				must(hpack.NewDecoder(64, nil).DecodeFull(block))
				return
			}
		}
	})
}

func TestHTTP2PingsFindAPeerThatHasGone(t *testing.T) {
	for _, r := range []rig{standard, portable} {
		inBubble(t, r, withHTTP2(&http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 3 * time.Second}, hello), func(t *testing.T, dial func(string) net.Conn) {
			c, start := dial(greeting), time.Now()
			var pings []time.Duration
			for frames := http2.NewFramer(c, c); ; {
				frame, err := frames.ReadFrame()
				if err != nil {
					break
				}
				if ping, ok := frame.(*http2.PingFrame); ok {
					if pings = append(pings, time.Since(start)); len(pings) < 3 {
						frames.WritePing(true, ping.Data)
					}
				}
			}
			equal(t, string(r), fmt.Sprint(pings, time.Since(start)), "[10s 20s 30s] 33s")
		})
	}
}

func TestHTTP2WriteByteTimeoutEndsAPeerThatReadsNothing(t *testing.T) {
	var failed chan time.Duration
	inBubble(t, portable, withHTTP2(&http.HTTP2Config{WriteByteTimeout: 2 * time.Second}, func(w http.ResponseWriter, _ *http.Request) {
		start := time.Now()
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, filler)
		}
		failed <- time.Since(start)
	}), func(t *testing.T, dial func(string) net.Conn) {
		failed = make(chan time.Duration)
		frames := http2.NewFramer(dial(greeting), nil)
		frames.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 1 << 30})
		frames.WriteWindowUpdate(0, 1<<30)
		request(frames)
		equal(t, "the wait", <-failed, 2*time.Second)
	})
}

func TestHTTP2CountsErrors(t *testing.T) {
	counted := make(chan string, 1)
	addr, _ := engine.start(t, withHTTP2(&http.HTTP2Config{CountError: func(kind string) { counted <- kind }}, hello)())
	c, in := send(t, addr, greeting+"\x00\x00\x04\x08\x00\x00\x00\x00\x00\x00\x00\x00\x00") // a window update of zero
	io.Copy(io.Discard, in)
	c.Close()
	equal(t, "the kind", receive(t, counted), "conn_protocol_error")
}

func TestHTTP2RefusesProhibitedCiphersUnlessTheyArePermitted(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		for _, permit := range []bool{false, true} {
			addr := r.startTLS(t, &http.Server{Handler: http.HandlerFunc(hello), HTTP2: &http.HTTP2Config{PermitProhibitedCipherSuites: permit}})
			client := newTLSClient(t, &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA}})
			equal(t, "served", bodyOf(client.Get("https://"+addr)) == "HTTP/2.0", permit)
		}
	})
}
