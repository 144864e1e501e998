package http2

import (
	"testing"

	"github.com/brisk/brisk/internal/wire/fields"
)

func TestBusyHealthyPeersAreNoFlood(t *testing.T) {
	request := parsedRequest(t, "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n")
	answer := func(server *end, end bool) { server.SendResponse(server.stream, new(fields.ResponseHeader), nil, end) }
	for name, c := range map[string]struct {
		perSecond int
		play      func(client, server *end, s *Stream)
	}{
		"interim responses": {20_000, func(client, server *end, s *Stream) {
			for _, status := range []int{100, 103, 103, 103} {
				server.SendInterim(server.stream, status, nil, "")
			}
			answer(server, true)
			client.SendData(s, nil, true)
		}},
		"calls that time out": {creditPerSecond, func(client, _ *end, s *Stream) { client.Reset(s, Cancel) }},
		"answers that cross a reset": {20_000, func(client, server *end, s *Stream) {
			client.Reset(s, Cancel)
			answer(server, false)
			server.SendData(server.stream, []byte("a"), false)
			server.SendData(server.stream, nil, true)
			server.Reset(server.stream, NoError)
		}},
		"uploads that cross an early answer": {20_000, func(client, server *end, s *Stream) {
			answer(server, true)
			server.Reset(server.stream, NoError)
			client.SendData(s, []byte("a"), false)
			client.SendData(s, nil, true)
		}},
	} {
		client, server := connect(t)
		for i := range 2 * fullAllowance {
			var s Stream
			client.SendRequest(&s, request, "http", false)
			exchange(t, client, server)
			client.SetTime(int64(i / c.perSecond))
			server.SetTime(int64(i / c.perSecond))
			c.play(client, server, &s)
			if exchange(t, client, server); client.Flooded() || server.Flooded() {
				t.Fatalf("%s: a flood after %d requests", name, i)
			}
		}
	}
}

func TestResetFloodLeavesOpenStreamsToFinish(t *testing.T) {
	client, server := connect(t)
	request := parsedRequest(t, "GET / HTTP/1.1\r\nHost: h\r\n\r\n")
	client.SendRequest(new(Stream), request, "http", true)
	exchange(t, client, server)
	open := server.stream
	flood := func(streams int) error {
		client.Out = client.Out[:0]
		for range streams {
			var s Stream
			client.SendRequest(&s, request, "http", true)
			client.Reset(&s, Cancel)
		}
		return server.take(client.Out)
	}
	if err := flood(2 * fullAllowance); err != nil || !server.Flooded() || !open.Sending() {
		t.Fatalf("got %v; flooded: %v, still open: %v", err, server.Flooded(), open.Sending())
	}
	if accepted := server.lastServed / 2; accepted > fullAllowance/heavyCost+1 {
		t.Errorf("%d streams of the flood were accepted", accepted)
	}
	if err := flood(drainAllowance / 2); err != errFlood {
		t.Fatal(err)
	}
}
