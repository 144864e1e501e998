package websocket

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

// A script is a connection with fixed input, whose output is dropped.
type script struct {
	net.Conn
	input io.Reader
}

func (s script) Read(p []byte) (int, error) { return s.input.Read(p) }
func (script) Write(p []byte) (int, error)  { return len(p), nil }
func (script) Close() error                 { return nil }

const scriptLimit = 2000

func messagesOf(t *testing.T, input io.Reader, client bool) (messages []string) {
	nc := script{input: input}
	c := newConn(nc, nc, settings{client: client, maxMessage: scriptLimit, compression: takeover})
	for {
		kind, message, err := c.Read(background)
		if err != nil {
			equal(t, "the end is a CloseError", CloseStatus(err) > 0 && c.closed() == err, true)
			return messages
		}
		equal(t, "within the limit", len(message) <= scriptLimit, true)
		equal(t, "binary or valid text", kind == MessageBinary || kind == MessageText && utf8.Valid(message), true)
		messages = append(messages, string(message))
	}
}

// checkFrames holds that any input gives only sound messages, and the same ones however it is split.
func checkFrames(t *testing.T, input []byte, client bool) {
	whole := messagesOf(t, bytes.NewReader(input), client)
	if split := messagesOf(t, iotest.OneByteReader(bytes.NewReader(input)), client); !slices.Equal(whole, split) {
		t.Fatalf("%q gives %q at once, and %q byte by byte", input, whole, split)
	}
}

var sampleFrames = masked(0x01, "h\xc3") + masked(0x89, "ping") + masked(0x80, "\xa9") +
	masked(0xc1, deflated("again and again and again", false)) + masked(0xc2, deflated("final", true)+"\x00") + masked(0x88, "\x03\xe8bye")

func FuzzFrames(f *testing.F) {
	f.Add([]byte(sampleFrames), false)
	f.Add([]byte("\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\x00\xc1\x05\xf2\x00\x11\x00\x00\x82\x7e\x00\x80"), true)
	f.Fuzz(checkFrames)
}

func TestDamagedFramesGiveOnlySoundMessages(t *testing.T) {
	equal(t, "undamaged messages", len(messagesOf(t, bytes.NewReader([]byte(sampleFrames)), false)), 3)
	r := rand.New(rand.NewPCG(7, 8))
	for range 500 {
		input := []byte(sampleFrames)
		input[r.IntN(len(input))] ^= 1 << r.IntN(8)
		checkFrames(t, input, false)
	}
}

// checkExtensions holds that a client takes whatever a server answers, and that both then mean the same.
func checkExtensions(t *testing.T, offers string) {
	if c, err := acceptAnswer(offers, CompressionContextTakeover); err == nil && c.deflate {
		equal(t, "window in range", c.sendWindowBits >= minWindowBits && c.sendWindowBits <= maxWindowBits, true)
	}
	for _, mode := range []CompressionMode{CompressionNoContextTakeover, CompressionContextTakeover} {
		server, answer, _ := answerOffers(offers, mode)
		client, err := acceptAnswer(answer, CompressionContextTakeover)
		if err != nil || client.deflate != server.deflate || server.deflate && server.sendWindowBits < minWindowBits ||
			client.sendTakeover != server.receiveTakeover || client.receiveTakeover != server.sendTakeover {
			t.Fatalf("%q is answered with %q: server %+v, client %+v, %v", offers, answer, server, client, err)
		}
	}
}

func FuzzExtensions(f *testing.F) {
	f.Add(offer(CompressionNoContextTakeover).String())
	f.Add(`x; a="b", permessage-deflate; server_max_window_bits="9"; client_max_window_bits=15`)
	f.Fuzz(checkExtensions)
}

func TestBothSidesAgreeOnRandomOffers(t *testing.T) {
	parts := []string{"; " + serverNoTakeover, ";" + clientNoTakeover, ";" + serverWindowBits, ";" + clientWindowBits, "=9", `="15"`, "=7", "," + deflateName}
	r := rand.New(rand.NewPCG(9, 10))
	for range 2000 {
		offers := deflateName
		for range r.IntN(6) {
			offers += parts[r.IntN(len(parts))]
		}
		checkExtensions(t, offers)
	}
}

func TestTextCheckerAgreesWithTheStandardLibrary(t *testing.T) {
	parts := []string{"a", "é", "€", "😀", "\ufffd", "\x80", "\xc3", "\xe2\x82", "\xf0\x9f", "\xed\xa0", "\xf4\x90"}
	r := rand.New(rand.NewPCG(11, 12))
	for range 20000 {
		var text []byte
		for range r.IntN(5) {
			text = append(text, parts[r.IntN(len(parts))]...)
		}
		var checker textChecker
		valid := true
		for piece := range slices.Chunk(text, 1+r.IntN(6)) {
			valid = valid && checker.add(piece)
		}
		equal(t, string(text), valid && checker.whole(), utf8.Valid(text))
	}
}
