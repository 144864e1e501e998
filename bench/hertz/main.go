//go:build linux && hertz

// Command hertz is the hello and techempower programs on Hertz.
// Its build tag spares go test and lint the compiling of Hertz's dependencies.
package main

import (
	"context"
	"net/http"

	"github.com/cloudwego/hertz/pkg/app"
	"github.com/cloudwego/hertz/pkg/app/server"
	"github.com/cloudwego/hertz/pkg/common/hlog"
	"github.com/cloudwego/hertz/pkg/network/netpoll"
	"github.com/brisk/brisk/bench/workload"
)

func plaintext(_ context.Context, c *app.RequestContext) {
	c.SetContentType(workload.TextType)
	c.SetBodyString(workload.Hello)
}

func message(_ context.Context, c *app.RequestContext) {
	c.Data(http.StatusOK, workload.JSONType, workload.NewMessageJSON())
}

func main() {
	workload.Main(func() error {
		hlog.SetLevel(hlog.LevelFatal)
		h := server.New(
			server.WithHostPorts(*workload.Addr),
			server.WithTransport(netpoll.NewTransporter),
		)
		h.Name = workload.ServerName
		h.GET("/hello", plaintext)
		h.GET("/plaintext", plaintext)
		h.GET("/json", message)
		return h.Run()
	})
}
