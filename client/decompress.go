package client

import (
	"cmp"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

const (
	// acceptedCodings leaves out deflate, which some servers send without its zlib framing (RFC 9110, 8.4.1.2).
	acceptedCodings = "gzip, br, zstd"
	phaseDecode     = "decompressing the response from"
)

var errTrailingData = errors.New("data after the end of the compressed body")

// callDecoding is callWithJar that asks for compression and decodes the answer, if the client's
// setting and the request allow. It takes the field that it adds out of the request again.
func (h *HostClient) callDecoding(call *call, req *message.Request, resp *message.Response) error {
	if !h.Decompress || req.Header.Peek(message.HeaderAcceptEncoding) != nil || req.Header.Peek(message.HeaderRange) != nil {
		return h.callWithJar(call, req, resp)
	}
	req.Header.Set(message.HeaderAcceptEncoding, acceptedCodings)
	defer req.Header.Del(message.HeaderAcceptEncoding)
	if err := h.callWithJar(call, req, resp); err != nil {
		return err
	}
	if req.Header.IsHead() || resp.SkipBody || msgstate.ResponseHeadOf(&resp.Header).Bodiless() {
		return nil
	}
	return h.decompress(resp)
}

// decompress decodes a body that has one coding that we asked for. It leaves any other as it is, with its header.
func (h *HostClient) decompress(resp *message.Response) error {
	head, body := msgstate.ResponseHeadOf(&resp.Header), &msgstate.Of(resp).Body
	coding, known := codec.Parse(mem.String(head.Codings()))
	if !known || coding == codec.Identity || coding == codec.Deflate || head.Length == 0 {
		return nil
	}

	length := fields.Chunked
	if body.Stream != nil {
		s := &decodedStream{addr: h.Addr, source: body.Stream}
		s.decoder = coding.NewReader(body.Stream, 0)
		body.Stream = s
	} else {
		plain, err := coding.AppendDecoded(mem.Get(4*body.Size()), body.Bytes(), positive.Or(h.MaxResponseBodySize, codec.DefaultLimit))
		if errors.Is(err, errs.BodyTooLarge) {
			return errs.BodyTooLarge
		} else if err != nil {
			return &phaseError{phaseDecode, h.Addr, err}
		}
		body.Reset(false, math.MaxInt)
		mem.Put(body.Swap(plain))
		length = len(plain)
	}
	head.Fields.Remove(fields.ContentEncoding)
	head.SetLength(length)
	return nil
}

// A decodedStream decompresses a streamed body. Like that, it may be closed while a Read waits.
type decodedStream struct {
	addr   string
	source io.Reader

	mu      sync.Mutex
	decoder *codec.Reader // nil once err is set
	err     error
}

func (s *decodedStream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.decoder.Read(p)
	if err == io.EOF {
		// The end of the framing, which frees the connection and brings the trailers, may still be unread.
		if _, err = io.ReadFull(s.source, make([]byte, 1)); err == nil {
			err = &phaseError{phaseDecode, s.addr, errTrailingData}
		}
	}
	if err != nil {
		s.closeSource(err)
		s.end(err)
	}
	return n, err
}

func (s *decodedStream) end(err error) {
	s.decoder.Close()
	s.decoder, s.err = nil, err
}

func (s *decodedStream) closeSource(cause error) {
	_ = (&msgstate.Body{Stream: s.source}).CloseStream(cause) // the reader has what it needs
}

// Close gives up the rest of the body.
func (s *decodedStream) Close() error { return s.CloseWithError(nil) }

// CloseWithError is Close, with err for later reads to return.
func (s *decodedStream) CloseWithError(err error) error {
	s.closeSource(err)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.end(cmp.Or(err, errStreamClosed))
	}
	return nil
}
