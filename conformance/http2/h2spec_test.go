//go:build linux

package http2

import (
	"os"
	"strconv"
	"testing"
)

// No case is excused: those that RFC 9113 has dropped, on priorities, pass too.
func TestH2specPassesInFull(t *testing.T) {
	eachSite(t, false, pages, func(t *testing.T, s site) {
		args := []string{"--strict", "--host", "127.0.0.1", "--port", strconv.Itoa(s.addr.Port), "--timeout", "20"}
		if s.tls {
			args = append(args, "--tls", "--insecure")
		}
		expectText(t, run(t, "", os.Getenv(h2specVariable), args...), "146 tests, 146 passed, 0 skipped, 0 failed")
	})
}
