// Package jsonbody reads a request's body as JSON, within a limit and with errors that name the field,
// and writes JSON replies. The rules for types and tags are those of [encoding/json].
//
// It imports brisk and what lies below it.
package jsonbody

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/jsoncodec"
)

// An Error is a fault in a request, in words that are fit to send back. [Bind] returns them, and a
// handler's own checks can too.
type Error struct {
	// Status is that of the response. Zero means 400.
	Status int `json:"-"`
	// Message says what is wrong, such as "must be a string".
	Message string `json:"error"`
	// Field says where, such as "items[2].name". It is empty for the request as a whole.
	Field string `json:"field,omitempty"`
}

// Error returns the field, in quotes, and the message.
func (e *Error) Error() string {
	if e.Field == "" {
		return "brisk: " + e.Message
	}
	return fmt.Sprintf("brisk: %q %s", e.Field, e.Message)
}

// Unwrap returns e as a *[brisk.StatusError], so that a handler can return it. The Field there starts with "body.".
func (e *Error) Unwrap() error {
	carried := &brisk.StatusError{Status: cmp.Or(e.Status, brisk.StatusBadRequest), Message: e.Message}
	if e.Field != "" {
		carried.Field = "body." + e.Field
	}
	return carried
}

// Reply sets the response's status, and makes v its body. It keeps the other fields of the header.
// If v cannot be encoded, it fails as [Fail] does.
func Reply(ctx *brisk.RequestCtx, status int, v any) {
	ctx.ResetBody()
	if err := jsoncodec.Encode(ctx, v); err != nil {
		Fail(ctx, err)
		return
	}
	ctx.SetStatusCode(status)
	ctx.SetContentType("application/json")
}

// Fail replies with the [*Error] or *[brisk.StatusError] in err. Any other error is not for the peer to see: it goes to
// the server's log, and the reply is a 500 of the same form.
// If the Server has an ErrorWriter, that writes the reply instead.
func Fail(ctx *brisk.RequestCtx, err error) {
	if err != nil && exchange.Of(ctx).Explains() {
		ctx.Fail(err)
		return
	}
	e, ok := errors.AsType[*Error](err)
	if carried, has := errors.AsType[*brisk.StatusError](err); has && !ok {
		status := carried.GetStatus()
		e = &Error{Status: status, Message: cmp.Or(carried.Message, brisk.StatusMessage(status)), Field: carried.Field}
	} else if !ok {
		ctx.Logger().Printf("brisk: answering 500 because of %q", fmt.Sprint(err))
		e = &Error{Status: brisk.StatusInternalServerError, Message: "internal server error"}
	}
	status := e.Status
	if status == 0 {
		status = brisk.StatusBadRequest
	}
	Reply(ctx, status, e)
}
