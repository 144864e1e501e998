//go:build linux

// Command fiber decodes an order and sends it back, with Fiber v3 on fasthttp and sonic.
package main

import (
	"github.com/gofiber/fiber/v3"

	"github.com/brisk/brisk/bench/roundtrip/codec"
	"github.com/brisk/brisk/bench/workload"
)

// echo encodes straight into the response, which spares it the allocation of c.JSON.
func echo(c fiber.Ctx) error {
	var order workload.Order
	if err := codec.Strict.Unmarshal(c.Body(), &order); err != nil {
		return err
	}
	c.Response().Header.SetContentType("application/json")
	return codec.Encode(c, &order)
}

func main() {
	workload.Main(func() error {
		app := fiber.New(fiber.Config{CaseSensitive: true, StrictRouting: true})
		app.Put("/orders", echo)
		return app.Listener(workload.Listen(), fiber.ListenConfig{DisableStartupMessage: true})
	})
}
