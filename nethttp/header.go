package nethttp

import (
	"bytes"
	"net/http"
	"net/textproto"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/stdhttp"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// fixHeader takes the status and the handler's header as it is now. Later changes count only as trailers.
func (c *call) fixHeader(status int) {
	o, h := c.out, c.out.head
	h.Status = status
	if c.body != nil {
		c.body.owesContinue.Store(false)
	}
	if values := c.onlyType(); len(values) == 1 && values[0] != "" && status != http.StatusNotModified {
		o.typed = true
		c.add(&h.Fields, fields.ContentType, "Content-Type", values)
		return
	}
	for name, values := range c.header {
		switch name {
		case "Content-Type":
			if o.typed = true; status == http.StatusNotModified && !c.multiplexed {
				continue
			}
			if len(values) == 1 && values[0] != "" {
				c.add(&h.Fields, fields.ContentType, name, values)
				continue
			}
		case "Content-Length":
			c.declareLength(values)
			continue
		case "Transfer-Encoding":
			if !c.multiplexed {
				o.coding = first(values)
			}
			continue
		case "Content-Encoding":
			o.typed = o.typed || first(values) != ""
		case "Connection":
			c.add(&h.Fields, fields.Connection, name, values)
			continue
		case "Date":
			c.add(&h.Fields, fields.Date, name, []string{first(values)}) // an empty one leaves the field out
			continue
		case "Trailer":
			o.announceTrailers(values)
		}
		if fields.IsToken(name) {
			c.add(&h.Fields, fields.Other, name, values)
		} else if strings.HasPrefix(name, http.TrailerPrefix) {
			o.trailing = true
		}
	}
	sortFields(h.Fields.All)
}

// onlyType returns the handler's Content-Type if it has set nothing else, as many do.
// A lookup costs less than a loop over the map, which the std-mux-h2c benchmark shows.
func (c *call) onlyType() []string {
	if len(c.header) != 1 {
		return nil
	}
	return c.header["Content-Type"]
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// sortFields gives the fields of a map an order that is the same each time.
func sortFields(list []fields.Field) {
	if len(list) > 1 {
		slices.SortStableFunc(list, func(a, b fields.Field) int { return bytes.Compare(a.Name, b.Name) })
	}
}

var valueBytes = func() (set bytesconv.Set) {
	for c := range len(set) {
		set[c] = c >= ' ' && c != 0x7f || c == '\t'
	}
	return set
}()

// add appends fields with the name as it is spelled. It copies only a value that it must change: the server never writes
// to one. In place of a line break HTTP/1 gets a space, and HTTP/2 gets no field that has a control character.
func (c *call) add(list *fields.List, kind fields.Kind, name string, values []string) {
	for _, value := range values {
		if !valueBytes.HasAll(mem.Bytes(value)) {
			if c.multiplexed {
				continue
			}
			value = mem.String(c.out.head.Clean(value))
		}
		list.Append(kind, mem.Bytes(name), mem.Bytes(textproto.TrimString(value)))
		list.All[len(list.All)-1].Spelled = list == &c.out.head.Fields // a trailer's name has yet to be announced
	}
}

func (c *call) declareLength(values []string) {
	o, text := c.out, first(values)
	n, err := strconv.ParseInt(text, 10, 0)
	switch {
	case text == "":
		o.unsized = true
	case err == nil && n >= 0:
		if o.length = n; !c.multiplexed {
			c.add(&o.head.Fields, fields.ContentLength, "Content-Length", values[:1])
		}
	case !c.multiplexed:
		o.unsized = true
		c.service.logf("http: invalid Content-Length of %q", text)
	}
}

func (o *output) announceTrailers(values []string) {
	o.trailing = o.trailing || len(values) > 0
	for name := range stdhttp.Elements(values) {
		if name = http.CanonicalHeaderKey(name); httpguts.ValidTrailerHeader(name) && !slices.Contains(o.trailers, name) {
			o.trailers = append(o.trailers, name)
		}
	}
}

// sendInterim sends the handler's header as a 1xx response.
func (c *call) sendInterim(status int) {
	if status == http.StatusContinue && c.body != nil && !c.multiplexed {
		c.body.owesContinue.Store(false)
	}
	interim := fields.ResponseHeader{Status: status}
	for name, values := range c.header {
		if fields.IsToken(name) {
			c.add(&interim.Fields, fields.KindOf(name), name, values)
		}
	}
	sortFields(interim.Fields.All)
	_ = c.runner.X.SendInterim(&interim) // the final response fails too
}

// frame completes the header, just before it is sent. start is the start of the body, or with done all of it.
func (c *call) frame(start []byte, done bool) {
	o, h := c.out, c.out.head
	o.committed = true
	bodiless := h.Bodiless()
	if !o.typed && !bodiless && len(start) > 0 && o.coding == "" {
		h.Fields.Append(fields.ContentType, fields.ContentType.Name(), mem.Bytes(http.DetectContentType(start)))
	}
	if done && o.length < 0 && !o.unsized && !bodiless && o.coding == "" && (c.multiplexed || !o.trailing) && (len(start) > 0 || !c.runner.Head) {
		o.length = int64(len(start))
	}
	h.Close = c.service.server.noKeepAlives.Load() || h.Fields.HasToken(fields.Connection, "close")
	if c.multiplexed {
		c.frameStream(len(start), done)
	} else {
		c.frameMessage()
	}
}

// frameStream is the part of frame for HTTP/2. There trailers may follow a body that has a length,
// so the transport is told the length only if the response is whole and has none.
func (c *call) frameStream(size int, done bool) {
	o, h := c.out, c.out.head
	if !done || o.lateFields != nil || o.trailers != nil {
		h.Length = fields.Chunked
	} else if o.length == int64(size) && !h.Bodiless() {
		h.Length, h.Sized = size, true
		return
	}
	if o.length >= 0 {
		c.add(&h.Fields, fields.Other, "Content-Length", []string{strconv.FormatInt(o.length, 10)})
	}
	if c.body != nil && !done {
		c.body.awaitPatiently()
	}
}

var http10 = []byte("HTTP/1.0")

// frameMessage is the part of frame for HTTP/1: how the body ends, and whether the connection does.
func (c *call) frameMessage() {
	o, h := c.out, c.out.head
	sized := o.length >= 0
	if sized && o.coding != "" && o.coding != "identity" {
		c.service.logf("http: WriteHeader called with both Transfer-Encoding of %q and a Content-Length of %d", o.coding, o.length)
		sized = false
	}
	switch {
	case h.Bodiless() || c.runner.Head && !sized:
	case sized:
		h.Length, h.Sized = int(o.length), true
	case o.http10 || o.coding == "identity":
		h.Length, h.Close = fields.UntilClose, h.Close || o.http10
	default:
		if h.Length = fields.Chunked; o.coding != "" && o.coding != "chunked" {
			c.add(&h.Fields, fields.Other, "Transfer-Encoding", []string{o.coding})
		}
	}
	if o.http10 {
		h.Protocol = http10
	}
	if h.Status != http.StatusOK {
		nameStatus(h)
	}

	h.Close = h.Close || c.runner.Last
	if c.body != nil {
		h.Close = c.settleBody(h.Close)
	}
	h.Close = h.Close || h.Length == fields.UntilClose
	if h.Status == http.StatusSwitchingProtocols && h.Fields.HasToken(fields.Connection, "upgrade") {
		h.Close, c.runner.Last = false, false // it is the hijacker's to close
	} else if h.Close && !h.Fields.HasToken(fields.Connection, "close") {
		h.Fields.Remove(fields.Connection)
	}
}

// settleBody deals with the rest of the request's body, and reports whether the HTTP/1 connection must end.
func (c *call) settleBody(ending bool) bool {
	b := c.body
	ending = ending || b.expects && !b.whole.Load() || b.exceedsLimit(c.out.head.Status)
	c.mu.Lock()
	fullDuplex := c.fullDuplex
	c.mu.Unlock()
	if fullDuplex {
		b.awaitPatiently()
	}
	return ending || !fullDuplex && !b.expects && !b.settle()
}

// nameStatus gives the status net/http's reason phrase, which clients show.
func nameStatus(h *fields.ResponseHeader) {
	if text := http.StatusText(h.Status); text == "" {
		h.Reason = []byte("status code " + strconv.Itoa(h.Status))
	} else if text != http1.StatusText(h.Status) {
		h.Reason = mem.Bytes(text)
	}
}
