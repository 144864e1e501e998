package serve

import (
	"fmt"

	"github.com/brisk/brisk/internal/msgstate"
)

// epitaph is what a briskdebug build panics with when x is used after its end.
func (x *Exchange) epitaph(app App) string {
	return fmt.Sprintf("brisk: the RequestCtx of %q (request %d of connection %d) was used after its handler %s had returned; "+
		"copy what you need before returning, or call TimeoutError",
		fmt.Sprintf("%s %s", x.Request.Header.Method(), x.Request.Header.RequestURI()), x.number, x.connID, app.HandlerName())
}

func (x *Exchange) retire(epitaph string) {
	msgstate.Retire(epitaph, x.Request, x.Response, &x.Request.Header, &x.Response.Header)
}
