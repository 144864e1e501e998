// Command api is a JSON API for keeping files, with accounts, login, uploads, OpenAPI and Prometheus metrics.
// It forgets everything when it stops. examples/README.md shows how to call it.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/metrics"
)

var (
	addr        = flag.String("addr", "localhost:8080", "the address of the API")
	metricsAddr = flag.String("metrics", "localhost:9100", "the address of the metrics, which are not for the public")
	attempts    = flag.Int("attempts", 10, "how many sign-ups and logins one address may try in a minute")
	insecure    = flag.Bool("insecure", false, "let the session cookie travel over plain HTTP, for trying this without a TLS proxy")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "brisk-api-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	api, err := newServer(dir, prometheus.DefaultRegisterer, slog.Default())
	if err != nil {
		return err
	}
	scrapes := &brisk.Server{Handler: metrics.Handler(prometheus.DefaultGatherer)}

	stopping, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	failed := make(chan error, 2)
	go func() { failed <- api.ListenAndServe(*addr) }()
	go func() { failed <- scrapes.ListenAndServe(*metricsAddr) }()
	slog.Info("starting", "api", *addr, "metrics", *metricsAddr)
	select {
	case err = <-failed:
	case <-stopping.Done():
	}
	patience, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return errors.Join(err, api.ShutdownWithContext(patience), scrapes.ShutdownWithContext(patience))
}
