package websocket

import (
	"errors"
	"strconv"
	"strings"

	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/wire/fields"
)

// The names and bounds of RFC 7692, 7.1.
const (
	deflateName      = "permessage-deflate"
	serverNoTakeover = "server_no_context_takeover"
	clientNoTakeover = "client_no_context_takeover"
	serverWindowBits = "server_max_window_bits"
	clientWindowBits = "client_max_window_bits"

	minWindowBits = 8
	maxWindowBits = 15
)

var (
	errExtensionSyntax = errors.New("brisk: Sec-WebSocket-Extensions is malformed")
	errExtensionAnswer = errors.New("brisk: the server chose a WebSocket extension or setting that was not offered")
)

// compression is what a handshake agreed, as one side sees it.
type compression struct {
	deflate                       bool
	sendTakeover, receiveTakeover bool
	sendWindowBits                int
}

func (c compression) defaultThreshold() int {
	if c.sendTakeover {
		return 128
	}
	return 512
}

// An extension is one element of Sec-WebSocket-Extensions.
type extension struct {
	name   string
	params []param
}

type param struct{ name, value string } // value is "" if there is none

// parseExtensions reads the list of RFC 6455, 9.1. Even a quoted value must be a token, so no separator can hide in one.
func parseExtensions(list string) (extensions []extension, err error) {
	for _, element := range splitList(list) {
		parts := strings.Split(element, ";")
		e := extension{name: fields.TrimSpace(parts[0])}
		for _, part := range parts[1:] {
			name, value, hasValue := strings.Cut(part, "=")
			p := param{fields.TrimSpace(name), unquote(fields.TrimSpace(value))}
			if !fields.IsToken(p.name) || hasValue && !fields.IsToken(p.value) {
				return nil, errExtensionSyntax
			}
			e.params = append(e.params, p)
		}
		if !fields.IsToken(e.name) {
			return nil, errExtensionSyntax
		}
		extensions = append(extensions, e)
	}
	return extensions, nil
}

// unquote undoes the quoting of a token. What it makes of anything else is no token.
func unquote(s string) string {
	if len(s) < 2 || s[0] != '"' || s[len(s)-1] != '"' || strings.Contains(s, `\\`) || strings.Contains(s, `\"`) {
		return s
	}
	return strings.ReplaceAll(s[1:len(s)-1], `\`, "")
}

// deflateTerms are the parameters of an offer of permessage-deflate, or of the answer.
type deflateTerms struct {
	serverNoTakeover, clientNoTakeover bool
	serverBits, clientBits             int // zero if absent
}

// anyBits is client_max_window_bits without a value, with which a client lets the server choose.
const anyBits = -1

// terms reports false for another extension, and for a parameter that is unknown, repeated or out of range.
func (e extension) terms() (t deflateTerms, ok bool) {
	for _, p := range e.params {
		bits, _ := strconv.Atoi(p.value)
		isBits := bits >= minWindowBits && bits <= maxWindowBits && strconv.Itoa(bits) == p.value
		switch name := strings.ToLower(p.name); {
		case name == serverNoTakeover && !t.serverNoTakeover && p.value == "":
			t.serverNoTakeover = true
		case name == clientNoTakeover && !t.clientNoTakeover && p.value == "":
			t.clientNoTakeover = true
		case name == serverWindowBits && t.serverBits == 0 && isBits:
			t.serverBits = bits
		case name == clientWindowBits && t.clientBits == 0 && isBits:
			t.clientBits = bits
		case name == clientWindowBits && t.clientBits == 0 && p.value == "":
			t.clientBits = anyBits
		default:
			return t, false
		}
	}
	return t, fields.EqualFold(e.name, deflateName)
}

func (t deflateTerms) String() string {
	text := deflateName
	if t.serverNoTakeover {
		text += "; " + serverNoTakeover
	}
	if t.clientNoTakeover {
		text += "; " + clientNoTakeover
	}
	if t.serverBits > 0 {
		text += "; " + serverWindowBits + "=" + strconv.Itoa(t.serverBits)
	}
	if t.clientBits == anyBits {
		text += "; " + clientWindowBits
	}
	return text
}

// answerOffers takes the first offer that is sound, and returns the server's answer, or "" if there is none.
func answerOffers(list string, mode CompressionMode) (compression, string, error) {
	if mode == CompressionDisabled {
		return compression{}, "", nil
	}
	offers, err := parseExtensions(list)
	for _, offer := range offers {
		if t, ok := offer.terms(); ok {
			t.clientBits = 0
			if mode == CompressionNoContextTakeover {
				t.serverNoTakeover, t.clientNoTakeover = true, true
			}
			return compression{true, !t.serverNoTakeover, !t.clientNoTakeover, positive.Or(t.serverBits, maxWindowBits)}, t.String(), nil
		}
	}
	return compression{}, "", err
}

func offer(mode CompressionMode) deflateTerms {
	alone := mode == CompressionNoContextTakeover
	return deflateTerms{serverNoTakeover: alone, clientNoTakeover: alone, clientBits: anyBits}
}

// acceptAnswer checks the server's answer to offer(mode).
func acceptAnswer(list string, mode CompressionMode) (compression, error) {
	chosen, err := parseExtensions(list)
	if len(chosen) == 0 {
		return compression{}, err
	}
	t, ok := chosen[0].terms()
	if !ok || len(chosen) > 1 || mode == CompressionDisabled || t.clientBits == anyBits {
		return compression{}, errExtensionAnswer
	}
	sendTakeover := mode == CompressionContextTakeover && !t.clientNoTakeover
	return compression{true, sendTakeover, !t.serverNoTakeover, positive.Or(t.clientBits, maxWindowBits)}, nil
}
