package certs

import (
	"strings"
	"testing"
)

func TestPEMIsReadAsEditorsLeaveIt(t *testing.T) {
	cert, key, err := SelfSigned("localhost")
	if err != nil {
		t.Fatal(err)
	}
	both := string(cert) + string(key)
	for name, text := range map[string]string{
		"marks":    "\ufeff" + string(cert) + "\ufeff" + string(key),
		"CR":       strings.ReplaceAll(both, "\n", "\r"),
		"indented": "  " + strings.ReplaceAll(both, "\n", " \r\n\t"),
		"joined":   strings.TrimSpace(string(cert)) + string(key),
		"UTF-16LE": "\xff\xfe" + strings.Join(strings.Split(both, ""), "\x00") + "\x00",
		"UTF-16BE": "\xfe\xff\x00" + strings.Join(strings.Split(both, ""), "\x00"),
	} {
		if parsed, err := new(Store).Parse([]byte(text), []byte(text)); err != nil || parsed.Leaf.VerifyHostname("localhost") != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
