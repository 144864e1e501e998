package http2

import (
	"encoding/binary"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A role is what HTTP/2 makes of a field's name.
type role uint8

const (
	roleMethod role = iota // the pseudo-header fields (8.3)
	roleScheme
	roleAuthority
	rolePath
	roleStatus
	roleProtocol // RFC 8441, 4
	pseudoRoles

	roleRegular
	roleTE
	roleHopByHop
	roleInvalid
)

var nameBytes = func() bytesconv.Set {
	set := fields.Token
	clear(set['A' : 'Z'+1])
	return set
}()

func classifyName(name string) class {
	switch name {
	case ":method":
		return class{role: roleMethod}
	case ":scheme":
		return class{role: roleScheme}
	case ":authority":
		return class{role: roleAuthority}
	case ":path":
		return class{role: rolePath}
	case ":status":
		return class{role: roleStatus}
	case ":protocol":
		return class{role: roleProtocol}
	case "te":
		return class{role: roleTE}
	case "connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade": // 8.2.2
		return class{role: roleHopByHop}
	case "":
		return class{role: roleInvalid}
	}
	for i := range len(name) {
		if !nameBytes[name[i]] { // 8.2.1
			return class{role: roleInvalid}
		}
	}
	return class{role: roleRegular, kind: fields.KindOf(name)}
}

// validValue reports whether a value would mean the same in an HTTP/1.1 message (8.2.1, 8.3.1).
func validValue(r role, value []byte) bool {
	switch r {
	case roleMethod:
		return fields.IsToken(mem.String(value))
	case roleScheme:
		return len(value) > 0 && fields.SchemeLen(value) == len(value)
	case roleAuthority:
		return validAuthority(value)
	case rolePath:
		return len(value) > 0 && isText(value, ' '+1)
	case roleTE:
		return fields.EqualFold(string(value), "trailers") // 8.2.2
	}
	return len(value) == 0 || !fields.IsSpace(value[0]) && !fields.IsSpace(value[len(value)-1]) && isText(value, ' ')
}

// isText reports whether b has neither DEL nor a byte below lowest. A tab counts as a space.
func isText(b []byte, lowest byte) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; len(b) >= 8; b = b[8:] { // plain ASCII goes eight bytes at a time, which BenchmarkDecodeBrowserRequest pays for
		if word := binary.LittleEndian.Uint64(b); ((word-ones*uint64(lowest))|(word+ones))&highs != 0 {
			break
		}
	}
	for _, c := range b {
		if c < lowest && (c != '\t' || lowest > ' ') || c == 0x7f {
			return false
		}
	}
	return true
}
