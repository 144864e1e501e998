//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/brisk/brisk/bench/workload"
)

var http3Rows = []row{{
	name: "h3", title: "HTTP/3, 32 connections × 32 streams",
	program: "quic", servers: []string{brisk, quicgo, caddy, briskH2}, work: quicLoad{},
	targets: []target{atLeast(perCPUSecond, 1.2, quicgo)},
}}

// quicLoad is streamLoad over HTTP/3, which Debian's h2load lacks. The server briskH2 gets streamLoad itself.
type quicLoad struct{}

// generator stands where a server's name does, to have the load's program built.
const generator = "load"

func (quicLoad) backendRow() row { return row{program: "quic", servers: []string{generator}} }

func (l quicLoad) measure(t *trial) (sample, error) {
	overTCP := streamLoad{tls: true}
	if t.server == briskH2 {
		return overTCP.measure(t)
	}
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	return overTCP.measureRuns(t, server, l.run)
}

func (quicLoad) run(t *trial, length time.Duration) (requests float64, err error) {
	load, err := t.start(t.loadCore, nil, t.binary("quic", generator), "-addr", t.addr, "-for", length.String())
	if err == nil {
		err = t.result(load, length+patience, &requests)
	}
	return requests, err
}

const caddyVersion = "2.11.2"

// installCaddy returns the path of Caddy, which it first installs from conda-forge if need be.
func (env *environment) installCaddy(ctx context.Context) (string, error) {
	prefix := filepath.Join(env.cache, "caddy-"+caddyVersion)
	binary := filepath.Join(prefix, "bin", "caddy")
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	log.Print("installing Caddy ", caddyVersion)
	install := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", "caddy="+caddyVersion)
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("micromamba could not install it: %w\n%s", err, output)
	}
	return binary, nil
}

// caddyConfig turns off all that would reach beyond the one port. A client names no host when it dials an address.
const caddyConfig = `{
	admin off
	persist_config off
	auto_https off
	ocsp_stapling off
	default_sni 127.0.0.1
}
https://%s {
	bind 127.0.0.1
	tls %q %[2]q
	header Content-Type %q
	respond %q
}
`

func (t *trial) startCaddy(cores string) (*process, error) {
	certificate, key := workload.Certificate()
	pem, config := filepath.Join(t.dir, "tls.pem"), filepath.Join(t.dir, "Caddyfile")
	text := fmt.Appendf(nil, caddyConfig, t.addr, pem, workload.TextType, workload.Hello)
	if err := errors.Join(os.WriteFile(pem, append(certificate, key...), 0o600), os.WriteFile(config, text, 0o644)); err != nil {
		return nil, err
	}
	return t.start(cores, []string{"XDG_DATA_HOME=" + t.dir, "XDG_CONFIG_HOME=" + t.dir}, t.caddy, "run", "--config", config)
}
