package websocket

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
)

var (
	errHTTP2      = errors.New("brisk: over HTTP/2 a WebSocket needs Server.HTTP2WebSockets, and a client that uses extended CONNECT")
	errOldHTTP    = errors.New("brisk: a WebSocket needs HTTP/1.1")
	errMethod     = errors.New("brisk: a WebSocket handshake must be a GET")
	errNoUpgrade  = errors.New("brisk: the request does not ask for a WebSocket")
	errBody       = errors.New("brisk: a WebSocket handshake cannot have a body")
	errVersion    = errors.New("brisk: Sec-WebSocket-Version must be " + version)
	errKey        = errors.New("brisk: Sec-WebSocket-Key must be 16 bytes in base64")
	errProtocols  = errors.New("brisk: Sec-WebSocket-Protocol is malformed")
	errOrigin     = errors.New("brisk: this Origin may not open a WebSocket")
	errNilHandler = errors.New("brisk: websocket.Accept needs a handler")
)

// Accept answers a WebSocket handshake. When the request handler has returned and the answer is sent,
// handler runs on a goroutine of its own, and the connection is closed when that returns. It should
// not use ctx: copy what it needs first. opts may be nil.
//
// Fields already in ctx.Response go out with the answer, except the handshake's own. If the request
// is no acceptable handshake, Accept makes the response an error and returns why; just return then.
// The status is then 405 for a method other than GET, 426 for a version other than 13, 403 for a refused Origin,
// and otherwise 400. Over HTTP/2 there are handshakes only with Server.HTTP2WebSockets.
//
// Unless handler calls [Conn.Close], the client sees StatusAbnormalClosure. A panic in handler is logged,
// and the client gets StatusInternalError.
//
// The Server's timeouts and limits end here. Its Shutdown closes the connection with StatusGoingAway, and waits
// for handler. Writes fail from then on, but messages that were on their way can be read for one more second.
func Accept(ctx *brisk.RequestCtx, opts *AcceptOptions, handler func(*Conn)) error {
	if handler == nil {
		return refuse(ctx, brisk.StatusInternalServerError, errNilHandler)
	}
	return accept(ctx, opts, func(nc, bare net.Conn, s settings) exchange.Upgraded {
		return &servedConn{newConn(nc, bare, s), handler}
	})
}

// accept answers the handshake, and has the server give the connection to what upgrade returns.
func accept(ctx *brisk.RequestCtx, opts *AcceptOptions, upgrade func(nc, bare net.Conn, s settings) exchange.Upgraded) error {
	if opts == nil {
		opts = new(AcceptOptions)
	}
	if err := checkOptions(opts.Subprotocols, opts.CompressionMode); err != nil {
		return refuse(ctx, brisk.StatusInternalServerError, err)
	}
	request := &ctx.Request.Header
	if status, err := checkRequest(request); err != nil {
		return refuse(ctx, status, err)
	}
	if !opts.allowsOrigin(ctx) {
		return refuse(ctx, brisk.StatusForbidden, errOrigin)
	}
	s, extensions, err := opts.negotiate(request)
	if err != nil {
		return refuse(ctx, brisk.StatusBadRequest, err)
	}
	s.budget = exchange.Of(ctx).Budget()
	switchProtocols(&ctx.Response, list(request, keyField), s.subprotocol, extensions)
	exchange.Of(ctx).Upgrade(func(nc, bare net.Conn) exchange.Upgraded { return upgrade(nc, bare, s) })
	return nil
}

// checkRequest applies RFC 6455, 4.2.1.
func checkRequest(h *brisk.RequestHeader) (status int, err error) {
	nonce, keyErr := base64.StdEncoding.DecodeString(list(h, keyField))
	switch {
	case bytes.HasPrefix(h.Protocol(), []byte("HTTP/2")):
		return brisk.StatusBadRequest, errHTTP2
	case bytes.HasPrefix(h.Protocol(), []byte("HTTP/3")):
		return brisk.StatusBadRequest, errOldHTTP
	case !h.IsGet():
		return brisk.StatusMethodNotAllowed, errMethod
	case !h.IsHTTP11():
		return brisk.StatusBadRequest, errOldHTTP
	case !asksForUpgrade(h) || h.ConnectionClose():
		return brisk.StatusBadRequest, errNoUpgrade
	case h.ContentLength() > 0 || h.ContentLength() == fields.Chunked:
		return brisk.StatusBadRequest, errBody
	case list(h, versionField) != version:
		return brisk.StatusUpgradeRequired, errVersion
	case keyErr != nil || len(nonce) != nonceSize:
		return brisk.StatusBadRequest, errKey
	}
	return 0, nil
}

func (opts *AcceptOptions) allowsOrigin(ctx *brisk.RequestCtx) bool {
	if opts.CheckOrigin != nil {
		return opts.CheckOrigin(ctx)
	}
	origins := values(&ctx.Request.Header, brisk.HeaderOrigin)
	if len(origins) != 1 {
		return len(origins) == 0
	}
	// The scheme is not compared, because TLS may have ended at a proxy.
	scheme, host, _ := strings.Cut(origins[0], "://")
	return fields.IsToken(scheme) && host != "" && fields.EqualFold(host, string(ctx.Host()))
}

func (opts *AcceptOptions) negotiate(h header) (s settings, extensions string, err error) {
	s = settings{
		maxMessage: opts.MaxMessageSize, threshold: opts.CompressionThreshold,
		readTimeout: opts.ReadTimeout, writeTimeout: opts.WriteTimeout,
	}
	offered := splitList(list(h, protocolField))
	if slices.ContainsFunc(offered, func(name string) bool { return !fields.IsToken(name) }) {
		return s, "", errProtocols
	}
	if i := slices.IndexFunc(opts.Subprotocols, func(name string) bool { return slices.Contains(offered, name) }); i >= 0 {
		s.subprotocol = opts.Subprotocols[i]
	}
	s.compression, extensions, err = answerOffers(list(h, extensionsField), opts.CompressionMode)
	return s, extensions, err
}

func switchProtocols(resp *brisk.Response, key, subprotocol, extensions string) {
	h := &resp.Header
	var reserved []string
	for name := range h.All() {
		if isReserved(string(name)) {
			reserved = append(reserved, string(name))
		}
	}
	for _, name := range reserved {
		h.Del(name)
	}
	resp.ResetBody()
	h.SetStatusCode(brisk.StatusSwitchingProtocols)
	advertise(h)
	h.Set(acceptField, proofOf(key))
	if subprotocol != "" {
		h.Set(protocolField, subprotocol)
	}
	if extensions != "" {
		h.Set(extensionsField, extensions)
	}
}

func advertise(h *brisk.ResponseHeader) {
	h.Set(brisk.HeaderUpgrade, "websocket")
	h.Set(brisk.HeaderConnection, "Upgrade")
}

func refuse(ctx *brisk.RequestCtx, status int, err error) error {
	ctx.Error(errs.Text(err), status)
	switch h := &ctx.Response.Header; status {
	case brisk.StatusMethodNotAllowed:
		h.Set(brisk.HeaderAllow, brisk.MethodGet)
	case brisk.StatusUpgradeRequired:
		advertise(h)
		h.Set(versionField, version)
	}
	exchange.Of(ctx).Explain(err)
	return err
}
