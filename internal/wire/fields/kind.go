package fields

import "slices"

// Kind names the fields that brisk itself acts on, so that finding one compares no text.
type Kind uint8

// The kinds of field.
const (
	Other Kind = iota
	Connection
	ContentEncoding
	ContentLength
	ContentType
	Cookie
	Date
	Expect
	Host
	Server
	SetCookie
	Trailer
	TransferEncoding
	UserAgent
)

var kindNames = [...]string{
	Connection:       "Connection",
	ContentEncoding:  "Content-Encoding",
	ContentLength:    "Content-Length",
	ContentType:      "Content-Type",
	Cookie:           "Cookie",
	Date:             "Date",
	Expect:           "Expect",
	Host:             "Host",
	Server:           "Server",
	SetCookie:        "Set-Cookie",
	Trailer:          "Trailer",
	TransferEncoding: "Transfer-Encoding",
	UserAgent:        "User-Agent",
}

// String returns the canonical field name, or "" for Other.
func (k Kind) String() string { return kindNames[k] }

var kindNameBytes = func() (names [len(kindNames)][]byte) {
	for kind, name := range kindNames {
		names[kind] = slices.Clip([]byte(name))
	}
	return names
}()

// Name is String as bytes, which all headers share.
func (k Kind) Name() []byte { return kindNameBytes[k] }

// Kinds is a set of kinds.
type Kinds uint16

// The fields that have places of their own in a head, whenever they were added.
const (
	RequestSlots  Kinds = 1<<Host | 1<<UserAgent | 1<<ContentType
	ResponseSlots Kinds = 1<<Server | 1<<ContentType | 1<<ContentEncoding | 1<<SetCookie
)

// VerbatimKinds are the fields that a Verbatim request stores as Other.
const VerbatimKinds = RequestSlots | 1<<Cookie | 1<<Connection | 1<<Trailer

// Has reports whether kind is in the set.
func (set Kinds) Has(kind Kind) bool { return set&(1<<(kind%16)) != 0 }

// candidates holds the one kind, if any, with a given name length and first letter.
var candidates = func() (table [32][32]Kind) {
	for kind, name := range kindNames {
		if name != "" {
			table[len(name)][name[0]%32] = Kind(kind)
		}
	}
	return table
}()

// KindOf returns the kind of a field name in any case.
func KindOf(name string) Kind {
	if name == "" {
		return Other
	}
	kind := candidates[len(name)%32][name[0]%32]
	if kind != Other && kind.names(name) {
		return kind
	}
	return Other
}

// names reports whether name is that of k, in any case.
func (k Kind) names(name string) bool { return name == kindNames[k] || EqualFold(name, kindNames[k]) }
