// This program serves a Fiber app over TCP and QUIC, calls it until it has moved to HTTP/3, and shuts it down.
package main

import (
	"crypto/tls"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/gofiber/fiber/v3"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/http3"
)

const addr = "127.0.0.1:8443" // the namespace is the test's own

func main() {
	app := fiber.New()
	app.Get("/hello/:name", func(c fiber.Ctx) error {
		return c.SendString(fmt.Sprintf("hello %s from %s over %s %s", c.Params("name"), c.IP(), c.Scheme(), c.Protocol()))
	})
	app.Handler() // builds the routes, as Listen would

	cert, key, err := brisk.GenerateTestCertificate("127.0.0.1")
	if err == nil {
		err = app.Server().AppendCertEmbed(cert, key)
	}
	if err != nil {
		log.Fatal(err)
	}
	served := make(chan error)
	go func() { served <- http3.ListenAndServeTLS(app.Server(), addr, "", "") }()

	client := &brisk.Client{Transport: &http3.Transport{HandshakeTimeout: time.Minute}, TLSConfig: &tls.Config{InsecureSkipVerify: true}}
	for body := []byte{}; !strings.HasSuffix(string(body), "HTTP/3.0"); time.Sleep(10 * time.Millisecond) {
		_, body, err = client.Get(nil, "https://"+addr+"/hello/you")
		fmt.Println(string(body), err)
	}
	fmt.Println("shut down:", app.Shutdown(), <-served)
}
