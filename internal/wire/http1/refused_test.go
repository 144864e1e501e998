package http1

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brisk/brisk/internal/wire/fields"
)

// Logs and error hooks read a refused head, whose arena has held other peers' heads.
func TestARefusedHeadHoldsOnlyItsOwnText(t *testing.T) {
	earlier := "X: " + strings.Repeat("secret", 20) + "||"
	fieldsOf := func(h *fields.Header) (text string) {
		for _, f := range h.Fields.All {
			text += fmt.Sprintf("|%s=%s", f.Name, f.Value)
		}
		return text
	}
	for text, want := range map[string]string{
		"B D / HTTP/1.1||":                       "B D",
		"PUT /own HTTP/1.1|Host: own|bad line||": "PUT /own|Host=own",
	} {
		var p Parser
		var h fields.RequestHeader
		_, earlierErr := p.Request(&h, []byte(crlf("GET /a HTTP/1.0|"+earlier)), testLimit)
		h.Clear()
		_, err := p.Request(&h, []byte(crlf(text)), testLimit)
		if got := fmt.Sprintf("%s %s%s", h.Method, h.Target, fieldsOf(&h.Header)); earlierErr != nil || err == nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", text, got, err, want)
		}
	}

	var p Parser
	var h fields.ResponseHeader
	_, earlierErr := p.Response(&h, []byte(crlf("HTTP/1.0 200 OK|"+earlier)), testLimit)
	h.Clear()
	_, err := p.Response(&h, []byte(crlf("HTTP/1.1 200 Own|A: b| c|\x00||")), testLimit)
	if got := string(h.Reason) + fieldsOf(&h.Header); earlierErr != nil || err == nil || got != "Own|A=b c" {
		t.Errorf("got %q and %v", got, err)
	}
}
