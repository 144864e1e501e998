// Package msgstate is the private state of requests and responses: what the server and the client need
// of a message and users do not. The types of package message embed these under unexported names.
// It imports http1, codec and the packages below them.
package msgstate

import (
	"context"
	"net"

	"github.com/brisk/brisk/internal/wire/fields"
)

// Header is the layout that RequestHeader and ResponseHeader both start with. Package message
// views either as a Header, so a field that goes before head in one must go there in all three.
type Header struct {
	tombstone
	head fields.Header
}

// Head returns the fields that requests and responses have in common.
func (h *Header) Head() *fields.Header {
	h.check()
	return &h.head
}

// RequestHeader is the state of a message.RequestHeader.
type RequestHeader struct {
	tombstone
	head fields.RequestHeader
}

func (h *RequestHeader) requestHead() *fields.RequestHeader {
	h.check()
	return &h.head
}

// RequestHeadOf returns the fields of a *message.RequestHeader.
func RequestHeadOf(h interface{ requestHead() *fields.RequestHeader }) *fields.RequestHeader {
	return h.requestHead()
}

// ResponseHeader is the state of a message.ResponseHeader.
type ResponseHeader struct {
	tombstone
	head fields.ResponseHeader
}

func (h *ResponseHeader) responseHead() *fields.ResponseHeader {
	h.check()
	return &h.head
}

// ResponseHeadOf returns the fields of a *message.ResponseHeader.
func ResponseHeadOf(h interface{ responseHead() *fields.ResponseHeader }) *fields.ResponseHeader {
	return h.responseHead()
}

// Message is the state of a message.Request or message.Response, apart from its header.
type Message struct {
	tombstone
	state State
}

// State is what Message hides from the users of the types that embed it.
type State struct {
	Body Body
	TLS  bool // the request came over TLS, so its scheme is https

	// Received says that the target came from a peer. If it starts with a slash it is then a path, even with no Host.
	Received bool

	// KeepPath has a client send the path as it was given, whatever the client's own setting.
	KeepPath bool

	// Target, if set, is sent in place of the target that the URI gives. It is a proxy's, and is neither copied nor reset.
	Target []byte

	// OmitZeroLength sends an empty body without adding a Content-Length, whatever the method. It is a proxy's, like Target.
	OmitZeroLength bool

	// URIError says, after a call of Request.URI, why the request's target or host could not be parsed.
	URIError error

	// PostArgs is the request's *message.Args, once they are in use. They stand in for an empty body.
	PostArgs    interface{ QueryString() []byte }
	encodedArgs *Body

	Remote, Local net.Addr // the ends of the connection on which a response arrived

	// Context is that of a client's call, while a RoundTripper has the request. It is neither copied nor reset.
	Context context.Context

	Route Route // of a served request; it is not copied
}

func (m *Message) messageState() *State {
	m.check()
	return &m.state
}

// Of returns the state of a *message.Request or *message.Response.
func Of(m interface{ messageState() *State }) *State { return m.messageState() }

// Retire makes any further use of the given messages and headers panic with epitaph, in a briskdebug build.
func Retire(epitaph string, parts ...interface{ retire(string) }) {
	for _, part := range parts {
		part.retire(epitaph)
	}
}
