package stdhttp

import (
	"net/http"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve"
)

// A Core is the inside of a *nethttp.Server.
type Core struct {
	Server *serve.Server
	// Config returns the settings for one listener, from the Server's fields as they are then.
	// A driver that does not call Hooks.Admitted gets requests whose contexts descend from context.Background.
	Config func() *exchange.Config
	// Standard returns the http.Server that handlers find under http.ServerContextKey.
	Standard func() *http.Server
}

// CoreOf returns the inside of a *nethttp.Server. Package nethttp sets it.
var CoreOf func(server interface{ SetKeepAlivesEnabled(bool) }) Core
