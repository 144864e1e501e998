package static

import (
	"bytes"
	"strings"
	"time"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

// conditions are the parts of a request that shape the answer. A field that is absent or empty is nil.
type conditions struct {
	head, safe bool // the method is HEAD; it is GET or HEAD

	acceptEncoding, byteRange, ifRange []byte
	ifMatch, ifUnmodifiedSince         []byte
	ifNoneMatch, ifModifiedSince       []byte
}

func readConditions(req *message.Request, config *Config) (c conditions) {
	c.head = req.Header.IsHead()
	c.safe = c.head || req.Header.IsGet()
	all := msgstate.RequestHeadOf(&req.Header).Fields.All
	for i := range all {
		if field := c.place(&all[i]); field != nil {
			*field = joinList(*field, all[i].Value)
		}
	}
	if !config.Ranges || !c.safe || !isOneByteRange(c.byteRange) {
		c.byteRange = nil
	}
	return c
}

// place returns where the value of f belongs, or nil.
func (c *conditions) place(f *fields.Field) *[]byte {
	switch {
	case f.Kind != fields.Other || len(f.Value) == 0:
	case f.Is(message.HeaderAcceptEncoding):
		return &c.acceptEncoding
	case f.Is(message.HeaderRange):
		return &c.byteRange
	case f.Is(message.HeaderIfRange):
		return &c.ifRange
	case f.Is(message.HeaderIfMatch):
		return &c.ifMatch
	case f.Is(message.HeaderIfUnmodifiedSince):
		return &c.ifUnmodifiedSince
	case f.Is(message.HeaderIfNoneMatch):
		return &c.ifNoneMatch
	case f.Is(message.HeaderIfModifiedSince):
		return &c.ifModifiedSince
	}
	return nil
}

// joinList adds a field line to a list, which makes a date or a range that comes twice invalid.
// A first line has no spare capacity, so nothing is overwritten.
func joinList(list, line []byte) []byte {
	if list == nil {
		return line
	}
	return append(append(list, ','), line...)
}

// Other units, and lists of ranges, are answered with the whole file (RFC 9110, 14.2).
func isOneByteRange(value []byte) bool {
	return bytes.HasPrefix(value, []byte("bytes=")) && !bytes.ContainsAny(value, ", \t")
}

// validators tell one version of a file from the others. Either may be missing.
type validators struct {
	etag    string
	modTime time.Time
}

// verdict evaluates the preconditions in the order of RFC 9110, 13.2.2. It returns 200, 304 or 412.
func (c *conditions) verdict(v validators) int {
	if c.ifMatch != nil {
		if !listsTag(mem.String(c.ifMatch), v.etag, matchStrongly) {
			return message.StatusPreconditionFailed
		}
	} else if order, known := v.compareTime(c.ifUnmodifiedSince); known && order > 0 {
		return message.StatusPreconditionFailed
	}

	if c.ifNoneMatch == nil {
		if order, known := v.compareTime(c.ifModifiedSince); known && order <= 0 && c.safe {
			return message.StatusNotModified
		}
		return message.StatusOK
	}
	switch {
	case !listsTag(mem.String(c.ifNoneMatch), v.etag, matchWeakly):
		return message.StatusOK
	case c.safe:
		return message.StatusNotModified
	}
	return message.StatusPreconditionFailed
}

// rangeHolds evaluates If-Range (RFC 9110, 13.1.5).
func (c *conditions) rangeHolds(v validators) bool {
	if c.ifRange == nil || matchStrongly(mem.String(c.ifRange), v.etag) {
		return true
	}
	order, known := v.compareTime(c.ifRange)
	return known && order == 0
}

// compareTime compares the file's time, in whole seconds, with a date, unless either is missing or invalid.
func (v validators) compareTime(field []byte) (order int, known bool) {
	if field == nil || v.modTime.IsZero() {
		return 0, false
	}
	date, err := bytesconv.ParseHTTPDate(field)
	return v.modTime.Truncate(time.Second).Compare(date), err == nil
}

// The two comparisons of RFC 9110, 8.8.3.2.
func matchStrongly(tag, etag string) bool { return tag == etag && strings.HasPrefix(tag, `"`) }
func matchWeakly(tag, etag string) bool   { return opaque(tag) == opaque(etag) }

func opaque(tag string) string { return strings.TrimPrefix(tag, "W/") }

// listsTag reports whether list is "*" or has a tag that matches etag. It stops at the first that is malformed.
func listsTag(list, etag string, match func(tag, etag string) bool) bool {
	for {
		list = strings.TrimLeft(list, " \t,")
		text, quoted := strings.CutPrefix(opaque(list), `"`)
		_, rest, closed := strings.Cut(text, `"`)
		if !quoted || !closed {
			return strings.HasPrefix(list, "*")
		}
		if match(list[:len(list)-len(rest)], etag) {
			return true
		}
		list = rest
	}
}
