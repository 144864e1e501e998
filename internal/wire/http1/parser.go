// Package http1 is the wire format of HTTP/1.0 and 1.1 (RFC 9112): bytes in, bytes out, no I/O.
// It imports only fields and the packages below that.
package http1

import (
	"bytes"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/fields"
)

// usualHead is the room that a head is given before its size is known.
const usualHead = 4 << 10

// A Parser reads one message head after another. The zero value is ready to use.
//
// Its methods take all the bytes received since the last head or body ended. They return the size
// of the head, or zero if they need the same bytes again with more after them. However the bytes
// are split, the work is linear. The header gets a copy of the head, so the input may be reused.
type Parser struct {
	searched int  // bytes known to hold nothing worth another scan
	started  bool // the first line is among them

	// Lenient accepts what a server should refuse but that leaves nothing in doubt:
	// any version number, folded lines in a request, and any text as the Host.
	Lenient bool
	// Unvetted leaves a request's target, Host and Content-Type to the caller. A second Host is still refused.
	Unvetted bool

	host  knownHost
	lines plainLines // scratch space
}

// Reset forgets a head that is incomplete.
func (p *Parser) Reset() { p.searched, p.started = 0, false }

// Request parses a request head of at most limit bytes into h, which must be clear.
func (p *Parser) Request(h *fields.RequestHeader, in []byte, limit int) (n int, err error) {
	if n = p.plainRequest(h, p.plainPart(in, limit)); n == 0 {
		if n, err = p.scanRequest(h, in, limit); n == 0 {
			return 0, err
		}
	}
	if list := &h.Fields; h.Target[0] != '/' || list.Repeated()&singletons != 0 || !p.host.is(list.First(fields.Host)) {
		err = p.vet(h)
	}
	if h.Fields.Kinds()&framingKinds == 0 {
		h.Close, h.Unframed = h.HTTP10, true
	} else if err == nil {
		err = readFraming(&h.Header, false)
	}
	if err != nil {
		return 0, err
	}
	return n, nil
}

func (p *Parser) scanRequest(h *fields.RequestHeader, in []byte, limit int) (int, error) {
	s := scanner{lenient: p.Lenient}
	for ; p.prepare(&s, &h.Header, in, limit); h.Clear() {
		if err := s.request(h); err != errIncomplete {
			if err != nil {
				s.keepRefused(&h.Header)
			}
			return p.finish(&s, err)
		}
	}
	return p.starved(in, limit)
}

// Response parses a response head of at most limit bytes into h, which must be clear.
func (p *Parser) Response(h *fields.ResponseHeader, in []byte, limit int) (n int, err error) {
	if n = p.plainResponse(h, p.plainPart(in, limit)); n == 0 {
		if n, err = p.scanResponse(h, in, limit); n == 0 {
			return 0, err
		}
	}
	if err := readFraming(&h.Header, true); err != nil {
		return 0, err
	}
	if h.Length == fields.UntilClose && !h.Bodiless() {
		h.Close = true
	}
	return n, nil
}

func (p *Parser) scanResponse(h *fields.ResponseHeader, in []byte, limit int) (int, error) {
	s := scanner{lenient: p.Lenient}
	for ; p.prepare(&s, &h.Header, in, limit); h.Clear() {
		if err := s.response(h); err != errIncomplete {
			if err != nil {
				s.keepRefused(&h.Header)
			}
			return p.finish(&s, err)
		}
	}
	return p.starved(in, limit)
}

// Trailers parses a trailer section of at most limit bytes, and adds it to h.Trailers.
func (p *Parser) Trailers(h *fields.Header, in []byte, limit int) (int, error) {
	if bytes.HasPrefix(in, []byte("\r\n")) {
		return p.finish(&scanner{pos: len("\r\n")}, nil)
	}
	var s scanner
	for p.prepare(&s, h, in, limit) {
		if err := s.trailers(h); err != errIncomplete {
			return p.finish(&s, err)
		}
	}
	return p.starved(in, limit)
}

// prepare points s at the part of in that is worth scanning, if any. Most heads arrive whole and
// are small, so the first scan is made on spec; later ones wait until an outcome is in sight.
func (p *Parser) prepare(s *scanner, h *fields.Header, in []byte, limit int) bool {
	in = in[:min(len(in), max(limit, 0))]
	size := min(len(in), usualHead)
	if p.searched == 0 && size > 0 {
		p.searched = 1
	} else if size = p.nextStop(in, limit); size == 0 {
		return false
	}
	s.own = h.Arena.Room(size)
	s.in, s.pos = in[:min(len(in), cap(s.own))], 0
	return true
}

// nextStop returns the next offset at which a scan may succeed or fail, or zero: the end of the
// first line, which may be all that a peer of another protocol sends; an empty line; or the limit.
func (p *Parser) nextStop(in []byte, limit int) int {
	for p.searched < len(in) {
		i := bytes.IndexByte(in[p.searched:], '\n')
		if i < 0 {
			i = len(in) - p.searched - 1
		}
		p.searched += i + 1
		line, ended := cutLineEnd(in[:p.searched])
		previous, empty := cutLineEnd(line)
		switch {
		case p.searched == limit:
			return limit
		case !ended || len(line) == 0:
		case !empty && !p.started:
			p.started = true
			return p.searched
		case empty && p.started && len(previous) > 0:
			return p.searched
		}
	}
	return 0
}

func cutLineEnd(b []byte) ([]byte, bool) {
	b, ended := bytes.CutSuffix(b, []byte("\n"))
	if ended {
		b = bytes.TrimSuffix(b, []byte("\r"))
	}
	return b, ended
}

func (p *Parser) finish(s *scanner, err error) (int, error) {
	p.Reset()
	if err != nil {
		return 0, err
	}
	return s.pos, nil
}

func (p *Parser) starved(in []byte, limit int) (int, error) {
	if len(in) < limit {
		return 0, nil
	}
	p.Reset()
	return 0, errs.HeaderTooLarge(limit)
}
