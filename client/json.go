package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/brisk/brisk/internal/jsoncodec"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

const (
	maxJSONBody  = 64 << 20 // that DoJSON reads, where no client's limit applies
	maxErrorBody = 64 << 10 // that a ResponseError keeps
	maxErrorText = 200      // bytes of that body in its text
)

var jsonClient = Client{MaxResponseBodySize: maxJSONBody}

// A ContextDoer sends a request. Client, HostClient, PipelineClient, LBClient and Retrier are all one.
type ContextDoer interface {
	DoContext(ctx context.Context, req *message.Request, resp *message.Response) error
}

// A ResponseError is the error of [DoJSON] for a status that is not 2xx. It is safe to keep.
type ResponseError struct {
	// Status is that of the response.
	Status int
	// Header is a copy of its header.
	Header *message.ResponseHeader
	// Body is its body, up to 64 KB.
	Body []byte
}

// Error returns the status and, in quotes, the start of the body.
func (e *ResponseError) Error() string {
	text := fmt.Sprintf("brisk: the server answered %d %s", e.Status, message.StatusMessage(e.Status))
	if body := bytes.TrimSpace(e.Body); len(body) > 0 {
		text += fmt.Sprintf(": %q", body[:min(len(body), maxErrorText)])
	}
	return text
}

// DoJSON sends in as JSON, unless it is nil, and decodes the response into out, unless that is nil or the response
// is a 204, a 205 or the answer to HEAD. Each of header is a line such as "Authorization: Bearer x".
// A status that is not 2xx, a redirect too, gives a *[ResponseError].
//
// A nil client means a shared one, which takes bodies of up to 64 MB. The codec is that of jsonbody.SetCodec.
func DoJSON(ctx context.Context, client ContextDoer, method, url string, in, out any, header ...string) error {
	req, resp := message.AcquireRequest(), message.AcquireResponse()
	defer message.ReleaseRequest(req)
	defer message.ReleaseResponse(resp)
	req.Header.SetMethod(method)
	req.SetRequestURI(url)
	if err := prepareJSON(req, in, header); err != nil {
		return err
	}
	if client == nil {
		client = &jsonClient
	}
	if err := client.DoContext(ctx, req, resp); err != nil {
		return err
	}
	status := resp.StatusCode()
	if status/100 != 2 {
		body, _ := bodyStart(resp, maxErrorBody) // the status says more
		e := &ResponseError{status, new(message.ResponseHeader), bytes.Clone(body[:min(len(body), maxErrorBody)])}
		resp.Header.CopyTo(e.Header)
		return e
	}
	if out == nil || status == message.StatusNoContent || status == message.StatusResetContent || req.Header.IsHead() {
		return nil
	}
	streamed := resp.IsBodyStream()
	body, err := bodyStart(resp, maxJSONBody+1)
	if err != nil {
		return err
	}
	if streamed && len(body) > maxJSONBody {
		return message.ErrBodyTooLarge
	}
	if err := jsoncodec.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), out); err != nil {
		return fmt.Errorf("brisk: cannot decode the response, of type %.100q: %w", resp.Header.ContentType(), err)
	}
	return nil
}

func prepareJSON(req *message.Request, in any, header []string) error {
	if in != nil {
		if err := jsoncodec.Encode(req.BodyWriter(), in); err != nil {
			return fmt.Errorf("brisk: cannot encode the request: %w", err)
		}
		req.Header.SetContentType("application/json")
	}
	for i, line := range header {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !fields.IsToken(name) || strings.ContainsAny(value, "\r\n\x00") {
			return fmt.Errorf(`brisk: header line %d is not of the form "Name: value"`, i+1) // its text may be a secret
		}
		req.Header.Add(name, fields.TrimSpace(value))
	}
	if len(req.Header.Peek(message.HeaderAccept)) == 0 {
		req.Header.Set(message.HeaderAccept, "application/json")
	}
	return nil
}

// bodyStart returns a body that is in memory, or at most limit bytes of a stream.
func bodyStart(resp *message.Response, limit int64) ([]byte, error) {
	if !resp.IsBodyStream() {
		return resp.Body(), nil
	}
	return io.ReadAll(io.LimitReader(resp.BodyStream(), limit))
}
