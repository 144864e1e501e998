package fields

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
	if kind != Other && (name == kindNames[kind] || EqualFold(name, kindNames[kind])) {
		return kind
	}
	return Other
}
