package websocket

import (
	"crypto/tls"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
)

// DefaultMaxMessageSize is the limit on a received message where the options set none.
const DefaultMaxMessageSize = 4 << 20

// MessageType says how a message's bytes are meant.
type MessageType int

// The types of message. Text is checked to be UTF-8 when it is received, and not when it is sent.
const (
	MessageText   MessageType = 1
	MessageBinary MessageType = 2
)

// CompressionMode says whether and how messages are compressed, if the peer agrees.
type CompressionMode int

const (
	// CompressionDisabled sends and takes only plain messages.
	CompressionDisabled CompressionMode = iota
	// CompressionNoContextTakeover starts afresh for every message. An idle connection pays nothing for it.
	CompressionNoContextTakeover
	// CompressionContextTakeover lets a message draw on earlier ones, which suits many small, similar
	// messages. A connection then holds up to 72 KB of history.
	CompressionContextTakeover
)

// AcceptOptions tunes [Accept]. The zero value is ready to use.
type AcceptOptions struct {
	// CheckOrigin decides whether the page that opened the connection may do so. By default a request
	// passes if it has no Origin, as from a program, or a single one that names the request's Host.
	CheckOrigin func(ctx *brisk.RequestCtx) bool

	// Subprotocols are those that the server speaks, the favourite first. Each is a distinct token.
	// A client that offers none of them is accepted without one.
	Subprotocols []string

	// MaxMessageSize is the most bytes of a received message, both on the wire and decompressed.
	// More closes the connection with StatusMessageTooBig. The default is DefaultMaxMessageSize.
	MaxMessageSize int

	// ReadTimeout limits each call of Conn.Read, Conn.Reader and a reader's Read, including its wait
	// for a message. It does not limit CloseRead. Zero leaves the package's defaults, and negative lifts them.
	ReadTimeout time.Duration
	// WriteTimeout limits the writing of each frame, and each wait for another writer.
	// Zero leaves the package's default, and negative lifts it.
	WriteTimeout time.Duration

	// CompressionMode is off by default.
	CompressionMode CompressionMode
	// CompressionThreshold is the smallest message that is compressed; for a Writer, the smallest first
	// fragment. The default is 128 bytes with context takeover, and otherwise 512.
	CompressionThreshold int
}

// DialOptions tunes [Dial]. The zero value is ready to use.
type DialOptions struct {
	// Dial connects to "host:port" in place of a net.Dialer. It must limit its own time.
	Dial brisk.DialFunc
	// TLSConfig is for wss URLs. Without a ServerName, the URL's host is used.
	TLSConfig *tls.Config
	// Header adds fields to the request, and may replace Host. Fields that belong to the handshake
	// or frame a body are an error.
	Header *brisk.RequestHeader
	// Response is given the status and header of the server's answer, even if that is a refusal.
	Response *brisk.Response
	// Subprotocols are offered to the server, the favourite first. Each is a distinct token.
	Subprotocols []string
	// ReadBufferSize is the size of the connection's input buffer, 4096 by default.
	// If it is set it also limits the answer's header, which may otherwise have 256 KB.
	ReadBufferSize int

	// These mean the same as in AcceptOptions.
	MaxMessageSize       int
	ReadTimeout          time.Duration
	WriteTimeout         time.Duration
	CompressionMode      CompressionMode
	CompressionThreshold int
}

// settings is what a connection keeps of its options and its handshake.
type settings struct {
	client                    bool
	subprotocol               string
	bufferSize                int
	maxMessage                int
	readTimeout, writeTimeout time.Duration
	threshold                 int
	budget                    *exchange.Budget // of the server; nil for a client
	compression
}
