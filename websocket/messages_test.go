package websocket

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

func sampleText(r *rand.Rand, size int) []byte {
	var text []byte
	for len(text) < size {
		text = append(text, []string{"a", "é", "€", "😀", `{"price":`, "brisk "}[r.IntN(6)]...)
	}
	return text
}

func writeInPieces(c *Conn, message []byte, size int) error {
	w, err := c.Writer(background, MessageText)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(message, size) {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return w.Close()
}

func TestMessagesArriveHoweverTheyAreWrittenAndRead(t *testing.T) {
	smallWindow := takeover
	smallWindow.sendWindowBits = minWindowBits
	r := rand.New(rand.NewPCG(1, 2))
	for _, mode := range []compression{{}, noTakeover, takeover, smallWindow} {
		server, client := pair(t, settings{compression: mode, bufferSize: 1 + r.IntN(5000)})
		for i := range 50 {
			from, to := server, client
			if i%2 == 0 {
				from, to = to, from
			}
			message := sampleText(r, []int{0, 1, 125, 126, 600, fragmentSize, 9000, maxPiece, 150_000}[r.IntN(9)])
			var writing sync.WaitGroup
			whole, size := r.IntN(2) == 0, 1+r.IntN(3*fragmentSize)
			writing.Go(func() {
				var err error
				if whole {
					err = from.Write(background, MessageText, message)
				} else {
					err = writeInPieces(from, message, size)
				}
				if err != nil {
					t.Error(err)
				}
			})
			if r.IntN(2) == 0 {
				expectMessage(t, to, string(message))
			} else {
				kind, reader, err := to.Reader(background)
				must(t, err)
				var got bytes.Buffer
				_, err = io.Copy(&got, reader)
				must(t, err)
				equal(t, "same message", kind == MessageText && bytes.Equal(got.Bytes(), message), true)
			}
			writing.Wait()
		}
	}
}

func TestAnUnreadRestIsDroppedButRemembered(t *testing.T) {
	server, client := pair(t, settings{compression: takeover})
	message := sampleText(rand.New(rand.NewPCG(3, 4)), 2000)
	must(t, client.Write(background, MessageText, message))
	must(t, client.Write(background, MessageText, message))
	_, r, err := server.Reader(background)
	must(t, err)
	_, err = r.Read(make([]byte, 1))
	must(t, err)
	expectMessage(t, server, string(message))
}

func TestWhatIsCompressed(t *testing.T) {
	withPeer(t, settings{compression: takeover}, func(t *testing.T, c *Conn, p *rawPeer) {
		sent := func(message []byte) frame {
			must(t, c.Write(background, MessageBinary, message))
			f, _ := p.next()
			return f
		}
		noise := make([]byte, 1000)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		equal(t, "under the threshold", sent(make([]byte, 127)).compressed, false)
		equal(t, "at the threshold", sent(make([]byte, 128)).compressed, true)
		equal(t, "noise", sent(noise).compressed, false)
		text := sampleText(rand.New(rand.NewPCG(5, 6)), 2000)
		first, second := sent(text), sent(text)
		equal(t, "a repeat is far smaller", second.length < first.length/4, true)
	})
}

func TestFinalDeflateBlocksAreAccepted(t *testing.T) {
	withPeer(t, settings{compression: takeover}, func(t *testing.T, c *Conn, p *rawPeer) {
		p.send(masked(0xc1, deflated("one", true)+"\x00") + masked(0xc1, deflated("two", true)) +
			masked(0xc1, deflated("thr", true)+deflated("ee", false)))
		for _, want := range []string{"one", "two", "three"} {
			expectMessage(t, c, want)
		}
	})
}

func TestFaultsOfThePeerCloseWithTheirCode(t *testing.T) {
	const limit = 1000
	half := strings.Repeat("a", limit/2)
	for name, fault := range map[string]struct {
		frames string
		code   StatusCode
	}{
		"no mask":              {"\x81\x00", StatusProtocolError},
		"reserved bit":         {masked(0xa1, ""), StatusProtocolError},
		"unknown opcode":       {masked(0x83, ""), StatusProtocolError},
		"padded length":        {"\x81\xfe\x00\x01\x00\x00\x00\x00a", StatusProtocolError},
		"negative length":      {"\x82\xff\x80\x00\x00\x00\x00\x00\x00\x00mask", StatusProtocolError},
		"long ping":            {masked(0x89, half), StatusProtocolError},
		"compressed ping":      {masked(0xc9, ""), StatusProtocolError},
		"stray continuation":   {masked(0x80, "a"), StatusProtocolError},
		"message in a message": {masked(0x01, "a") + masked(0x81, "b"), StatusProtocolError},
		"close code":           {masked(0x88, "\x03\xed"), StatusProtocolError},
		"close reason":         {masked(0x88, "\x03\xe8\xff"), StatusInvalidFramePayloadData},
		"unfinished bad text":  {masked(0x01, "a\xed\xa0"), StatusInvalidFramePayloadData},
		"half a character":     {masked(0x81, "\xe2\x82"), StatusInvalidFramePayloadData},
		"compressed bad text":  {masked(0xc1, deflated("\xff", false)), StatusInvalidFramePayloadData},
		"corrupt deflate":      {masked(0xc2, "\xff\xff\xff"), StatusInvalidFramePayloadData},
		"many final blocks":    {masked(0xc2, strings.Repeat("\x03\x00", maxStreams+1)), StatusInvalidFramePayloadData},
		"huge declared length": {"\x82\xff\x7f\xff\xff\xff\xff\xff\xff\xffmask", StatusMessageTooBig},
		"fragments add up":     {masked(0x01, half) + masked(0x00, half) + masked(0x80, "a"), StatusMessageTooBig},
		"expands too far":      {masked(0xc2, deflated(half+half+"a", false)), StatusMessageTooBig},
	} {
		t.Run(name, func(t *testing.T) {
			withPeer(t, settings{maxMessage: limit, compression: noTakeover}, func(t *testing.T, c *Conn, p *rawPeer) {
				p.send(masked(0x81, half+half) + masked(0xc1, deflated(half+half, false)) + fault.frames)
				expectMessage(t, c, half+half)
				expectMessage(t, c, half+half)
				equal(t, "read", CloseStatus(readError(background, c)), fault.code)
				equal(t, "write", CloseStatus(c.Write(background, MessageText, nil)), fault.code)
				p.expectClose(fault.code)
			})
		})
	}
}

func TestACutOffMessageIsNoEOF(t *testing.T) {
	for _, whole := range []string{masked(0x82, "some bytes"), masked(0xc2, deflated("some bytes", false))} {
		withPeer(t, settings{compression: noTakeover}, func(t *testing.T, c *Conn, p *rawPeer) {
			p.send(whole[:len(whole)-1])
			p.Close()
			_, r, err := c.Reader(background)
			must(t, err)
			_, err = io.ReadAll(r)
			equal(t, "status", CloseStatus(err), StatusAbnormalClosure)
		})
	}
}

func TestConcurrentWritersDoNotMix(t *testing.T) {
	server, client := pair(t, settings{compression: takeover})
	const writers, each, size = 4, 20, 3 * fragmentSize
	server.CloseRead(background)
	for i := range writers {
		go func() {
			for range each {
				if writeInPieces(server, bytes.Repeat([]byte{'a' + byte(i)}, size), 1000) != nil || server.Ping(background) != nil {
					return // the reader then misses a message
				}
			}
		}()
	}
	for range writers * each {
		_, got, err := client.Read(background)
		must(t, err)
		equal(t, "bytes of one writer", bytes.Count(got, got[:1]), size)
	}
}

func TestAClosedWriterLeavesTheNextMessageAlone(t *testing.T) {
	server, client := pair(t, settings{})
	first, err := server.Writer(background, MessageText)
	must(t, err)
	must(t, first.Close())
	second, err := server.Writer(background, MessageText)
	must(t, err)
	must(t, first.Close())
	_, err = io.WriteString(first, "stale")
	is(t, err, errWriterClosed)
	io.WriteString(second, "fresh")
	must(t, second.Close())
	expectMessage(t, client, "")
	expectMessage(t, client, "fresh")
}
