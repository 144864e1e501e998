//go:build linux

// Command fast decodes an order and sends it back, with jsonbody and sonic.
package main

import (
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/bench/workload"
	"github.com/brisk/brisk/contrib/sonicjson"
	"github.com/brisk/brisk/jsonbody"
	"github.com/brisk/brisk/router"
)

func echo(ctx *brisk.RequestCtx) error {
	var order workload.Order
	if err := jsonbody.Bind(ctx, &order); err != nil {
		return err
	}
	jsonbody.Reply(ctx, brisk.StatusOK, &order)
	return nil
}

func main() {
	workload.Main(func() error {
		jsonbody.SetCodec(sonicjson.Codec())
		r := router.New()
		r.HandleErr("PUT /orders", echo)
		return (&brisk.Server{Handler: r.Serve, NoDefaultServerHeader: true}).Serve(workload.Listen())
	})
}
