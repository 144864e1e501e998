package static

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

func (h *Handler) respond(resp *message.Response, f *file, asked *conditions) error {
	v := validatorsOf(f, &resp.Header)
	switch asked.verdict(v) {
	case message.StatusNotModified:
		answerUnchanged(resp, f, v.etag)
		return nil
	case message.StatusPreconditionFailed:
		startAnew(resp)
		resp.SetStatusCode(message.StatusPreconditionFailed)
		return nil
	}
	status, offset, length := message.StatusOK, int64(0), f.size
	if asked.byteRange != nil && f.size > 0 && asked.rangeHolds(v) {
		first, last, err := message.ParseByteRange(asked.byteRange, int(f.size))
		if err != nil {
			answerBadRange(resp, f)
			return nil
		}
		status, offset, length = message.StatusPartialContent, int64(first), int64(last-first+1)
	}

	if err := setBody(resp, f, offset, length, asked.head); err != nil {
		return err
	}
	resp.Header.SetStatusCode(status)
	h.describe(&resp.Header, f)
	if status == message.StatusPartialContent {
		resp.Header.SetContentRange(int(offset), int(offset+length-1), int(f.size))
	}
	return nil
}

// setBody makes a part of f the body, or for HEAD only states its length.
func setBody(resp *message.Response, f *file, offset, length int64, head bool) error {
	switch {
	case head:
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
	resp.Header.SetContentLength(int(length))
	return nil
}

// validatorsOf falls back on an ETag that the caller has set, which is valid until header is reset.
func validatorsOf(f *file, header *message.ResponseHeader) validators {
	v := validators{etag: f.etag}
	if v.etag == "" {
		v.etag = mem.String(header.Peek(message.HeaderETag))
	}
	if f.lastModified != "" {
		v.modTime = f.modTime
	}
	return v
}

func describeContent(header *message.ResponseHeader, f *file) {
	if len(msgstate.ResponseHeadOf(header).Fields.First(fields.ContentType)) == 0 {
		header.SetContentType(f.contentType)
	}
	if f.coding != codec.Identity {
		header.SetContentEncoding(f.coding.String())
	}
}

func (h *Handler) describe(header *message.ResponseHeader, f *file) {
	describeContent(header, f)
	if h.config.Ranges && f.coding == codec.Identity { // a range is of the plain file, so it cannot resume any other
		msgstate.ResponseHeadOf(header).SetNormal(acceptRanges, "bytes")
	}
	if f.lastModified != "" {
		msgstate.ResponseHeadOf(header).SetNormal(lastModified, f.lastModified)
	}
	identify(header, f, f.etag)
}

// identify sets the fields by which caches tell f from other versions of it.
func identify(header *message.ResponseHeader, f *file, etag string) {
	if f.varies {
		msgstate.ResponseHeadOf(header).VaryByEncoding()
	}
	if etag != "" {
		header.Set(message.HeaderETag, etag)
	}
}

// The names of the fields that most files have. All responses share them.
var (
	acceptRanges = slices.Clip([]byte(message.HeaderAcceptRanges))
	lastModified = slices.Clip([]byte(message.HeaderLastModified))
)

func answerUnchanged(resp *message.Response, f *file, etag string) {
	kept := append(mem.Get(len(etag)), etag...) // it may be a part of resp
	defer mem.Put(kept)
	startAnew(resp)
	resp.SetStatusCode(message.StatusNotModified)
	identify(&resp.Header, f, mem.String(kept))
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
