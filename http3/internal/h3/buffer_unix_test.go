//go:build unix

package h3

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
)

func TestSmallBufferIsNamedOnceWithItsCure(t *testing.T) {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	bufferAdvice.given = false
	var lines []string
	log := func(_ slog.Level, message string, args ...any) { lines = append(lines, fmt.Sprint(message, args)) }
	before := os.Getenv(quietVariable)
	for range 2 {
		withBufferAdvice(conn, log, func() { _ = conn.SetReadBuffer(64 << 10) })
	}
	if len(lines) != 1 || !strings.Contains(lines[0], "sysctl -w ") || os.Getenv(quietVariable) != before {
		t.Errorf("logged %q, and left %s=%s", lines, quietVariable, os.Getenv(quietVariable))
	}
}
