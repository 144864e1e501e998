package nethttp

import (
	"net/http"
	"strings"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/wire/http2"
)

// net/http's defaults, and the range in which it takes a size.
const (
	defaultMaxStreams  = 250
	defaultPingTimeout = 15 * time.Second
	minConnWindow      = 1<<16 - 1
	maxWindow          = 1<<31 - 1
	usualTable         = 4 << 10
)

// http2Settings translates config. The sizes of frames and header tables are upper limits. The server never asks
// for more than every peer supports, 16 KB and 4 KB, so only a table below that changes anything.
func http2Settings(config *http.HTTP2Config) exchange.HTTP2Settings {
	settings := exchange.HTTP2Settings{
		MaxStreams:    min(positive.Or(config.MaxConcurrentStreams, defaultMaxStreams), maxWindow/2),
		StreamWindow:  within(config.MaxReceiveBufferPerStream, 1, maxWindow),
		PingAfter:     config.SendPingTimeout,
		PingTimeout:   positive.Or(config.PingTimeout, defaultPingTimeout),
		WriteStall:    config.WriteByteTimeout,
		StrictCiphers: !config.PermitProhibitedCipherSuites,
		Bounds: http2.Bounds{
			ConnWindow:   int32(within(config.MaxReceiveBufferPerConnection, minConnWindow, maxWindow)),
			DecoderTable: int16(within(config.MaxDecoderHeaderTableSize, 1, usualTable-1)),
			EncoderTable: int16(within(config.MaxEncoderHeaderTableSize, 1, usualTable-1)),
		},
	}
	if whole := int(settings.Bounds.ConnWindow); whole > 0 { // no stream holds more than its connection may
		settings.StreamWindow = min(whole, positive.Or(settings.StreamWindow, whole))
	}
	return settings
}

// within returns n if it is in the range, and otherwise zero.
func within(n, least, most int) int {
	if n < least || n > most {
		return 0
	}
	return n
}

func (s *service) countError(prefix string, code http2.Code) {
	if config := s.server.HTTP2; config != nil && config.CountError != nil {
		config.CountError(prefix + strings.ToLower(code.String()))
	}
}
