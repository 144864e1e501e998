package brisk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/brisk/brisk/internal/wire/fields"
)

// statusPeerLeft is what logs customarily show for a request whose peer did not wait for the answer.
const statusPeerLeft = 499

// A StatusError is an error that says how to answer a request. See [RequestCtx.Fail].
type StatusError struct {
	// Status is that of the response, from 400 to 599. Any other counts as 500.
	Status int
	// Message is sent to the peer. Empty means the status's usual text.
	Message string
	// Field, if set, names the part of the request that Message is about, such as "query.limit".
	Field string
	// Err is the cause, if there is one. It is never sent.
	Err error
}

// NewError returns a *[StatusError] with a message for the peer.
func NewError(status int, message string) error {
	return &StatusError{Status: status, Message: message}
}

// Error returns the status, the field, the message and the cause.
func (e *StatusError) Error() string {
	text := fmt.Sprintf("brisk: status %d: %s", e.Status, e.detail())
	if e.Err != nil {
		text += ": " + e.Err.Error()
	}
	return text
}

// Unwrap returns the cause.
func (e *StatusError) Unwrap() error { return e.Err }

// GetStatus returns the status of the response. Huma finds an error's status by this method.
func (e *StatusError) GetStatus() int {
	if e.Status < 400 || e.Status > 599 {
		return StatusInternalServerError
	}
	return e.Status
}

func (e *StatusError) message() string { return cmp.Or(e.Message, StatusMessage(e.GetStatus())) }

// detail is the field and the message as one sentence.
func (e *StatusError) detail() string {
	if e.Field == "" {
		return e.message()
	}
	return e.Field + " " + e.message()
}

// bodyFields describe a body, and are wrong for the error that replaces it.
var bodyFields = [...]string{
	HeaderContentEncoding, HeaderContentDisposition, HeaderContentLanguage, HeaderContentLocation, HeaderContentRange,
	HeaderETag, HeaderLastModified, HeaderCacheControl, HeaderExpires,
}

// Fail answers with err, by Server.ErrorWriter or else in plain text. It does nothing if err is nil.
// The body and the fields that describe it are replaced; others, such as cookies and Retry-After, stay.
//
// A *[StatusError] in err gives the status and the message. If err is that of the request's own Context, the status
// is 503 after its deadline, and otherwise 499. Any other error gets 500, and its text is not sent.
// The cause of a 5xx is logged.
func (ctx *RequestCtx) Fail(err error) {
	if err == nil {
		return
	}
	e, x := ctx.answerFor(err), ctx.live()
	ctx.Hijack(nil)
	for _, name := range bodyFields {
		ctx.Response.Header.Del(name)
	}
	ctx.Response.Header.SetStatusMessage(nil)
	ctx.SetStatusCode(e.GetStatus())
	if x.Explains() {
		ctx.SuccessString(fields.DefaultResponseType, e.message())
		x.ExplainField(e.Field, err)
	} else {
		ctx.SuccessString(fields.DefaultResponseType, e.detail())
	}
	if status := ctx.Response.StatusCode(); status >= StatusInternalServerError && e.Err != nil {
		ctx.Logger().Printf("brisk: answering %d because of %q", status, err.Error())
	}
}

func (ctx *RequestCtx) answerFor(err error) *StatusError {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Context().Err() != nil:
		return &StatusError{Status: StatusServiceUnavailable, Message: "The request timed out"}
	case errors.Is(err, context.Canceled) && ctx.Context().Err() != nil:
		return &StatusError{Status: statusPeerLeft, Message: "The request was cancelled"}
	}
	return &StatusError{Status: StatusInternalServerError, Err: err}
}

// refuse is Error for brisk's own refusals, which Server.ErrorWriter may rewrite.
func (ctx *RequestCtx) refuse(msg string, status int, cause error) {
	ctx.Error(msg, status)
	ctx.exchange.Explain(cause)
}

// WriteProblem is a Server.ErrorWriter that writes application/problem+json (RFC 9457), in the form that Huma uses too:
//
//	{"title":"Bad Request","status":400,"detail":"query.n must be a number","errors":[{"message":"must be a number","location":"query.n"}]}
//
// There is no "errors" without a Field, and no "detail" that would only repeat the title.
func WriteProblem(ctx *RequestCtx, err *StatusError) {
	type fault struct {
		Message  string `json:"message"`
		Location string `json:"location"`
	}
	problem := struct {
		Title  string  `json:"title"`
		Status int     `json:"status"`
		Detail string  `json:"detail,omitempty"`
		Errors []fault `json:"errors,omitempty"`
	}{Title: StatusMessage(err.GetStatus()), Status: err.GetStatus()}
	if detail := err.detail(); detail != problem.Title {
		problem.Detail = detail
	}
	if err.Field != "" {
		problem.Errors = []fault{{err.message(), err.Field}}
	}
	ctx.SetStatusCode(problem.Status)
	ctx.SetContentType("application/problem+json")
	ctx.ResetBody()
	_ = json.NewEncoder(ctx).Encode(problem) // strings and numbers cannot fail
}
