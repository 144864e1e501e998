package client

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/message"
)

var plainText = strings.Repeat("squeeze me ", 5000)

// compressor answers in the coding that the path names, less as many bytes at the end as the query has.
func compressor(t *testing.T) *HostClient {
	h := inMemory.serve(t, answering(func(r *http.Request, _ string) string {
		coding, _ := codec.Parse(r.URL.Path[1:])
		packed := coding.Append(nil, []byte(plainText), coding.DefaultLevel())
		packed = packed[:len(packed)-len(r.URL.RawQuery)]
		return fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: %s\r\nX-Asked: %s\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n",
			r.URL.Path[1:], r.Header.Get("Accept-Encoding"), len(packed), packed)
	}))
	h.Decompress = true
	return h
}

func TestEveryCodingIsDecodedBufferedOrStreamed(t *testing.T) {
	for _, streamed := range []bool{false, true} {
		for coding := range strings.SplitSeq(acceptedCodings, ", ") {
			h := compressor(t)
			h.StreamResponseBody = streamed
			req := h.request("GET", "/"+coding)
			resp := mustDo(t, h, req)
			want(t, coding, string(resp.Body()) == plainText, true)
			want(t, "asked for", string(resp.Header.Peek("X-Asked")), acceptedCodings)
			want(t, "left behind", string(resp.Header.ContentEncoding())+string(req.Header.Peek("Accept-Encoding")), "")
			want(t, "idle", h.IdleConnsCount(), 1)

			err := h.Do(h.request("GET", "/"+coding+"?cut"), resp)
			if err == nil && streamed {
				_, err = io.ReadAll(resp.BodyStream())
			}
			want(t, "truncated "+coding+" fails", err != nil, true)
		}
	}
}

func TestDecompressionIsLimitedAndLeavesTheCallersChoiceAlone(t *testing.T) {
	h := compressor(t)
	h.MaxResponseBodySize = len(plainText) - 1
	req := h.request("GET", "/gzip")
	wantErr(t, h.Do(req, nil), message.ErrBodyTooLarge)
	req.Header.Set("Accept-Encoding", "gzip")
	want(t, "coding", string(mustDo(t, h, req).Header.ContentEncoding()), "gzip")
}

func TestCodingsThatWereNotAskedForAreLeftAsTheyCame(t *testing.T) {
	const rawDeflate = "\x01\x02\x00\xfd\xffhi" // one stored block, with no zlib framing
	for _, lines := range []string{"deflate", "gzip\r\nContent-Encoding: br"} {
		h := inMemory.serve(t, answering(func(r *http.Request, _ string) string {
			want(t, "deflate is offered", strings.Contains(r.Header.Get("Accept-Encoding"), "deflate"), false)
			return strings.Replace(ok(rawDeflate), "\r\n", "\r\nContent-Encoding: "+lines+"\r\n", 1)
		}))
		h.Decompress = true
		resp := mustDo(t, h, h.request("GET", "/"))
		want(t, "body", string(resp.Body()), rawDeflate)
		want(t, "codings", string(resp.Header.ContentEncoding()), strings.Replace(lines, "\r\nContent-Encoding:", ",", 1))
	}
}
