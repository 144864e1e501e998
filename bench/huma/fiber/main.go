//go:build linux

// Command fiber serves the Huma operation on fasthttp, with Fiber v2, for which Huma has its adapter.
package main

import (
	"github.com/danielgtaylor/huma/v2/adapters/humafiber"
	"github.com/gofiber/fiber/v2"

	"github.com/brisk/brisk/bench/huma/operation"
	"github.com/brisk/brisk/bench/workload"
)

func main() {
	workload.Main(func() error {
		app := fiber.New(fiber.Config{DisableStartupMessage: true, CaseSensitive: true, StrictRouting: true})
		operation.Register(humafiber.New(app, operation.Config()))
		return app.Listener(workload.Listen())
	})
}
