package stdhttp

import (
	"context"
	"net/http"
	"reflect"
	"unsafe"
)

// contextOffset is where an http.Request keeps its context, or -1 if a release of Go has changed that field.
var contextOffset = func() int {
	if field, ok := reflect.TypeFor[http.Request]().FieldByName("ctx"); ok && len(field.Index) == 1 && field.Type == reflect.TypeFor[context.Context]() {
		return int(field.Offset)
	}
	return -1
}()

// SetContext gives a new request its context. WithContext would copy all of it twice, which the std-mux-h2c benchmark shows.
func (r *Request) SetContext(ctx context.Context) {
	if contextOffset < 0 {
		r.Request = *r.WithContext(ctx)
		return
	}
	*(*context.Context)(unsafe.Add(unsafe.Pointer(&r.Request), contextOffset)) = ctx // sound: reflect has found a field of this type there
}
