package websocket

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// The fields of the opening handshake (RFC 6455, 4).
const (
	fieldPrefix     = "Sec-WebSocket-"
	keyField        = fieldPrefix + "Key"
	acceptField     = fieldPrefix + "Accept"
	versionField    = fieldPrefix + "Version"
	protocolField   = fieldPrefix + "Protocol"
	extensionsField = fieldPrefix + "Extensions"

	version   = "13"
	nonceSize = 16
)

// A header is the fields of a request or a response.
type header interface {
	All() iter.Seq2[[]byte, []byte]
}

// values returns those of the named field, however its name is spelled.
func values(h header, name string) (found []string) {
	for other, value := range h.All() {
		if fields.EqualFold(mem.String(other), name) {
			found = append(found, string(value))
		}
	}
	return found
}

// list joins the values of a field. One that may not be repeated is then no longer valid.
func list(h header, name string) string { return strings.Join(values(h, name), ",") }

// splitList returns the elements of a list, without the empty ones (RFC 9110, 5.6.1).
func splitList(list string) (elements []string) {
	for element := range strings.SplitSeq(list, ",") {
		element = fields.TrimSpace(element)
		if element != "" {
			elements = append(elements, element)
		}
	}
	return elements
}

func asksForUpgrade(h header) bool {
	return fields.HasToken(list(h, "Connection"), "upgrade") && fields.HasToken(list(h, "Upgrade"), "websocket")
}

// isReserved reports whether a field is the handshake's own, or would frame a body.
func isReserved(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case "connection", "upgrade", "content-length", "transfer-encoding", "trailer":
		return true
	}
	return strings.HasPrefix(name, "sec-websocket-")
}

// proofOf returns the Sec-WebSocket-Accept that answers key.
func proofOf(key string) string {
	sum := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// checkOptions finds the mistakes that AcceptOptions and DialOptions can both have.
func checkOptions(subprotocols []string, mode CompressionMode) error {
	for i, name := range subprotocols {
		if !fields.IsToken(name) || slices.Contains(subprotocols[:i], name) {
			return fmt.Errorf("brisk: the WebSocket subprotocol %q is repeated or is no token", name)
		}
	}
	if mode < CompressionDisabled || mode > CompressionContextTakeover {
		return fmt.Errorf("brisk: there is no CompressionMode %d", mode)
	}
	return nil
}
