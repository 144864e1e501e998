// Command fiber is a Fiber app with prefork, which knows nothing of brisk. Its argument is its address.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/gofiber/fiber/v3"
)

func main() {
	app := fiber.New()
	app.Post("/pid", func(c fiber.Ctx) error {
		time.Sleep(2 * time.Millisecond)
		return c.SendString(fmt.Sprint(os.Getpid()))
	})
	app.Post("/conn", func(c fiber.Ctx) error { return c.SendString(fmt.Sprintf("%T", c.RequestCtx().Conn())) })
	app.Post("/until-drain", func(c fiber.Ctx) error {
		draining := c.RequestCtx().Done()
		return c.SendStreamWriter(func(w *bufio.Writer) {
			<-draining
			w.WriteString("whole")
		})
	})
	if err := app.Listen(os.Args[1], fiber.ListenConfig{EnablePrefork: true, DisableStartupMessage: true}); err != nil {
		log.Fatal(err)
	}
}
