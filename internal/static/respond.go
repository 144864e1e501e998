package static

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

// conditions are the parts of a request that shape the answer.
type conditions struct {
	head, safe bool // the method is HEAD; it is GET or HEAD

	acceptEncoding, byteRange             []byte
	ifRange, ifNoneMatch, ifModifiedSince []byte
}

func readConditions(req *message.Request, config *Config) (c conditions) {
	c.head = req.Header.IsHead()
	c.safe = c.head || req.Header.IsGet()
	all := msgstate.RequestHeadOf(&req.Header).Fields.All
	for i := range all {
		switch f, value := &all[i], all[i].Value; {
		case f.Kind != fields.Other:
		case f.Is(message.HeaderAcceptEncoding):
			c.acceptEncoding = joinList(c.acceptEncoding, value)
		case f.Is(message.HeaderIfNoneMatch) && config.ETags:
			c.ifNoneMatch = joinList(c.ifNoneMatch, value)
		case f.Is(message.HeaderIfModifiedSince):
			c.ifModifiedSince = value
		case f.Is(message.HeaderIfRange):
			c.ifRange = value
		case f.Is(message.HeaderRange) && config.Ranges && c.safe && isOneByteRange(value):
			c.byteRange = value
		}
	}
	return c
}

// joinList adds a field line to a list. A first line has no spare capacity, so nothing is overwritten.
func joinList(list, line []byte) []byte {
	if list == nil {
		return line
	}
	return append(append(list, ','), line...)
}

// Other units, and several ranges, are answered with the whole file (RFC 9110, 14.2).
func isOneByteRange(value []byte) bool {
	return bytes.HasPrefix(value, []byte("bytes=")) && bytes.IndexByte(value, ',') < 0
}

// peerHasIt evaluates If-None-Match, or else If-Modified-Since (RFC 9110, 13.2.2).
func (c *conditions) peerHasIt(f *file) bool {
	if c.ifNoneMatch != nil {
		return listsTag(c.ifNoneMatch, f.etag)
	}
	if c.ifModifiedSince == nil || !c.safe || f.lastModified == "" {
		return false
	}
	since, err := bytesconv.ParseHTTPDate(c.ifModifiedSince)
	return err == nil && f.modTime.Unix() <= since.Unix()
}

// listsTag compares weakly. Our tags hold no comma, so splitting at each one loses no match.
func listsTag(list []byte, etag string) bool {
	for tag := range bytes.SplitSeq(list, []byte(",")) {
		tag = bytes.TrimSpace(tag)
		if string(tag) == "*" || etag != "" && (string(tag) == etag || string(tag) == etag[len("W/"):]) {
			return true
		}
	}
	return false
}

// rangeHolds evaluates If-Range. Our tags are weak, so only a date can satisfy it (RFC 9110, 13.1.5).
func (c *conditions) rangeHolds(f *file) bool {
	if c.ifRange == nil {
		return true
	}
	date, err := bytesconv.ParseHTTPDate(c.ifRange)
	return err == nil && f.lastModified != "" && f.modTime.Unix() == date.Unix()
}

func (h *Handler) respond(resp *message.Response, f *file, asked *conditions) error {
	if asked.peerHasIt(f) {
		answerUnchanged(resp, f, asked.safe)
		return nil
	}
	status, offset, length := message.StatusOK, int64(0), f.size
	if asked.byteRange != nil && asked.rangeHolds(f) {
		first, last, err := message.ParseByteRange(asked.byteRange, int(f.size))
		if err != nil {
			answerBadRange(resp, f)
			return nil
		}
		status, offset, length = message.StatusPartialContent, int64(first), int64(last-first+1)
	}

	switch {
	case asked.head:
		resp.ResetBody()
		resp.SkipBody = true
	case f.inMemory():
		resp.SetBodyRaw(f.data[offset : offset+length : offset+length])
	default:
		body, err := f.section(offset, length)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrUnreadable, err)
		}
		resp.SetBodyStream(body, int(length))
	}
	resp.Header.SetStatusCode(status)
	resp.Header.SetContentLength(int(length))
	h.describe(&resp.Header, f)
	if status == message.StatusPartialContent {
		resp.Header.SetContentRange(int(offset), int(offset+length-1), int(f.size))
	}
	return nil
}

func (h *Handler) describe(header *message.ResponseHeader, f *file) {
	if len(msgstate.ResponseHeadOf(header).Fields.First(fields.ContentType)) == 0 {
		header.SetContentType(f.contentType)
	}
	if f.coding != codec.Identity {
		header.SetContentEncoding(f.coding.String())
	}
	if h.config.Ranges && f.coding == codec.Identity { // a range is of the plain file, so it cannot resume any other
		setField(header, message.HeaderAcceptRanges, "bytes")
	}
	if f.lastModified != "" {
		setField(header, message.HeaderLastModified, f.lastModified)
	}
	identify(header, f)
}

// identify sets the fields by which caches tell f from other versions of it.
func identify(header *message.ResponseHeader, f *file) {
	if f.varies {
		msgstate.ResponseHeadOf(header).VaryByEncoding()
	}
	if f.etag != "" {
		header.Set(message.HeaderETag, f.etag)
	}
}

func setField(header *message.ResponseHeader, canonicalName, value string) {
	header.SetCanonical(mem.Bytes(canonicalName), mem.Bytes(value))
}

func answerUnchanged(resp *message.Response, f *file, safe bool) {
	startAnew(resp)
	if !safe {
		resp.SetStatusCode(message.StatusPreconditionFailed)
		return
	}
	resp.SetStatusCode(message.StatusNotModified)
	identify(&resp.Header, f)
}

func answerBadRange(resp *message.Response, f *file) {
	startAnew(resp)
	resp.SetStatusCode(message.StatusRequestedRangeNotSatisfiable)
	resp.Header.SetContentType(fields.DefaultResponseType)
	resp.Header.Set(message.HeaderContentRange, "bytes */"+strconv.FormatInt(f.size, 10))
	resp.SetBodyString("Range Not Satisfiable")
}

// startAnew empties a response, but keeps the settings that its server gave it.
func startAnew(resp *message.Response) {
	msgstate.ResponseHeadOf(&resp.Header).Clear()
	resp.ResetBody()
}
