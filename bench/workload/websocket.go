//go:build linux

package workload

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
)

// News is the message that a live server publishes.
var News = []byte(strings.Repeat("0123456789abcdef", 4))

// The text messages that a live server obeys, besides a number, which publishes News so many times. It echoes binary ones.
const (
	Subscribe   = "subscribe"
	Collect     = "collect"     // and return free memory to the system
	Allocations = "allocations" // is answered with their count so far
)

// Obey carries out a command, and returns the answer.
func Obey(command []byte, subscribe, publish func()) []byte {
	var answer uint64
	switch string(command) {
	case Subscribe:
		subscribe()
	case Collect:
		runtime.GC() // a pool is emptied by two collections
		debug.FreeOSMemory()
	case Allocations:
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		answer = stats.Mallocs
	default:
		count, err := strconv.Atoi(string(command))
		check(err)
		for range count {
			publish()
		}
	}
	return strconv.AppendUint(nil, answer, 10)
}

const upgradeRequest = "GET / HTTP/1.1\r\nHost: bench\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
	"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: YnJpc2sgYmVuY2htYXJrcw==\r\n\r\n"

// Upgrade is a client's WebSocket handshake.
func Upgrade(w io.Writer, in *bufio.Reader) error {
	if _, err := io.WriteString(w, upgradeRequest); err != nil {
		return err
	}
	resp, err := http.ReadResponse(in, nil)
	if err == nil && resp.StatusCode != http.StatusSwitchingProtocols {
		err = fmt.Errorf("the handshake got %s", resp.Status)
	}
	return err
}

// Command sends a live server a command, and returns its answer.
func Command(w io.Writer, in *bufio.Reader, command string) (float64, error) {
	if _, err := w.Write(append([]byte{0x81, 0x80 | byte(len(command)), 0, 0, 0, 0}, command...)); err != nil {
		return 0, err
	}
	answer, err := ReadText(in)
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(string(answer), 64)
}

// ReadText returns the next message, which must be a short text in one frame. It passes over pings.
func ReadText(in *bufio.Reader) ([]byte, error) {
	for {
		frame, err := in.Peek(2)
		if err == nil {
			frame, err = in.Peek(2 + int(frame[1]))
		}
		if err != nil {
			return nil, err
		}
		if in.Discard(len(frame)); frame[0] == 0x81 {
			return frame[2:], nil
		} else if frame[0] != 0x89 {
			return nil, fmt.Errorf("an unexpected frame: %q", frame)
		}
	}
}
