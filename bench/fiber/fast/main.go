//go:build linux

// Command fast is a Fiber app with routing, parameters and JSON. The driver builds it on fasthttp and on brisk.
package main

import (
	"fmt"

	"github.com/gofiber/fiber/v3"

	"github.com/brisk/brisk/bench/workload"
)

type order struct {
	User   string `json:"user"`
	ID     int    `json:"id"`
	Fields string `json:"fields"`
	Paid   bool   `json:"paid"`
}

func showOrder(c fiber.Ctx) error {
	return c.JSON(order{User: c.Params("user"), ID: fiber.Params[int](c, "id"), Fields: c.Query("fields"), Paid: true})
}

func main() {
	workload.Main(func() error {
		app := fiber.New(fiber.Config{ServerHeader: workload.ServerName})
		api := app.Group("/api")
		for _, things := range []string{"addresses", "baskets", "invoices", "orders", "reviews"} {
			api.Get("/users/:user/"+things, showOrder)
			api.Post("/users/:user/"+things, showOrder)
			api.Get("/users/:user/"+things+"/:id", showOrder)
		}
		app.Get("/conn", func(c fiber.Ctx) error { return c.SendString(fmt.Sprintf("%T", c.RequestCtx().Conn())) })
		return app.Listen(*workload.Addr, fiber.ListenConfig{DisableStartupMessage: true})
	})
}
