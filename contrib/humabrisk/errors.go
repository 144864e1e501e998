package humabrisk

import (
	"github.com/danielgtaylor/huma/v2"
	"github.com/brisk/brisk"
)

// translateError gives a *brisk.StatusError the form that the document promises, and keeps its cause from being sent.
func translateError(ctx huma.Context, _ string, v any) (any, error) {
	e, ok := v.(*brisk.StatusError)
	if !ok {
		return v, nil
	}
	message := e.Message
	if message == "" {
		message = brisk.StatusMessage(e.GetStatus())
	}
	var details []error
	if e.Field != "" {
		details = []error{&huma.ErrorDetail{Message: message, Location: e.Field}}
		message = e.Field + " " + message
	}
	translated := huma.NewErrorWithContext(ctx, e.GetStatus(), message, details...)
	if c := callOf(ctx); c != nil {
		if filter, ok := translated.(huma.ContentTypeFilter); ok {
			c.ctx.SetContentType(filter.ContentType(string(c.ctx.Response.Header.ContentType())))
		}
		if e.GetStatus() >= brisk.StatusInternalServerError && e.Err != nil {
			c.ctx.Logger().Printf("brisk: answering %d because of %q", e.GetStatus(), e.Err.Error())
		}
	}
	return translated, nil
}
