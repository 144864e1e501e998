package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/term"

	"github.com/brisk/brisk/cmd/brisk/internal/input"
	"github.com/brisk/brisk/cmd/brisk/internal/load"
	"github.com/brisk/brisk/cmd/brisk/internal/parse"
	"github.com/brisk/brisk/internal/positive"
)

const (
	maxInFlight = 100_000
	maxRate     = 100_000_000
	maxBodySize = 1 << 30
)

type benchCommand struct {
	plan           load.Plan
	body, bodyFile string
	trust          trustFlags
	json           bool
}

func (*benchCommand) manual() manual {
	return manual{
		name: "bench", arguments: "[flags] URL", summary: "measure a server under load",
		detail: "Sends requests to URL, and reports their rate, latency and errors. Use it only\non servers that are yours to load.",
		examples: []example{
			{"localhost:8080", "as fast as it answers, for 10 seconds"},
			{"-rate 2000 -d 30s localhost:8080/search", "the latency that users would see at a steady rate"},
			{`-H 'Authorization: Bearer t' -body '{"n":1}' :8080/items`, "POST some JSON"},
			{"-http2 -c 4 -streams 32 -json localhost:8080", "over HTTP/2, with a report for scripts"},
		},
	}
}

func (b *benchCommand) define(f *flagSet) {
	p := &b.plan
	p.Connections, p.Streams, p.Timeout = 64, 1, 10*time.Second
	f.count(&p.Connections, maxInFlight, "c N", "connections (default 64)")
	f.duration(&p.Duration, "d TIME", "how long to send (default 10s, or no limit with -n)")
	f.count(&p.Requests, math.MaxInt32, "n N", "stop after N requests")
	f.value("rate N", "send N requests a second in all, and count latency\nfrom when each was due (default: as fast as answered)", b.setRate)
	f.text(&p.Method, "method NAME", "the method (default GET, or POST with a body)")
	f.repeatable("H 'NAME: VALUE'", "a header field; may be repeated", b.addField)
	f.text(&b.body, "body TEXT", "the body; sent as application/json if it is JSON;\n@FILE is the same as -body-file FILE")
	f.text(&b.bodyFile, "body-file FILE", "the body, byte for byte; - is standard input")
	f.toggle(&p.HTTP2, "http2", "use HTTP/2, with or without TLS")
	f.count(&p.Streams, maxInFlight, "streams N", "requests at a time on each HTTP/2 connection (default 1)")
	f.duration(&p.Timeout, "timeout TIME", "how long one request may take (default 10s)")
	b.trust.define(f, "the server")
	f.toggle(&b.json, "json", "write the report as JSON")

	// The flags of wrk, hey, ab and curl.
	f.hint("t threads", "leave it out, since every core is used; for a time, use -d or -timeout")
	f.hint("L latency", "leave it out, since latency is always reported and no redirect is followed")
	f.hint("connections", "use -c")
	f.hint("z duration", "use -d")
	f.hint("R q", "use -rate")
	f.hint("X m request", "use -method")
	f.hint("header", "use -H")
	f.hint("data data-raw data-binary", "use -body")
	f.hint("p D", "use -body-file")
	f.hint("k", "connections are always kept alive; to skip the check of a certificate, use -insecure")
	f.hint("cacert", "use -ca")
}

func (b *benchCommand) setRate(text string) error {
	rate, err := parseNumber(strings.TrimSuffix(text, "/s"))
	if err != nil || !(rate >= 0.001 && rate <= maxRate) {
		return fmt.Errorf("give the requests a second as a plain number from 0.001 to %d", maxRate)
	}
	b.plan.Rate = rate
	return nil
}

func (b *benchCommand) addField(text string) error {
	name, value, found := strings.Cut(text, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	switch {
	case !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
		return errors.New("write one field on one line, in quotes: -H 'Name: value'")
	case strings.EqualFold(name, "Content-Length"), strings.EqualFold(name, "Transfer-Encoding"):
		return errors.New("leave that field out: it follows from the body")
	}
	b.plan.Header = append(b.plan.Header, load.Field{Name: name, Value: value})
	return nil
}

func (b *benchCommand) run(ctx context.Context, args []string, c console) error {
	if err := b.complete(args, c.in); err != nil {
		return err
	}
	if !b.json {
		b.plan.Describe(c.out)
	}
	report, err := load.Run(ctx, &b.plan, progressOn(c.err))
	if err != nil {
		return err
	}
	if b.json {
		err = report.WriteJSON(c.out)
	} else {
		err = report.WriteText(c.out)
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot write the report: %w", err)
	case report.Interrupted:
		return errInterrupted
	case report.Failures > 0:
		return fmt.Errorf("%d of %d requests failed", report.Failures, report.Requests)
	}
	return nil
}

// complete checks the plan, and fills in what the flags left open.
func (b *benchCommand) complete(args []string, stdin io.Reader) (err error) {
	p := &b.plan
	switch {
	case len(args) == 0:
		return usagef("bench needs a URL, as in brisk bench localhost:8080")
	case len(args) > 1:
		return usagef("bench takes one URL, and got %d arguments: quote any value that has spaces", len(args))
	case b.body != "" && b.bodyFile != "":
		return usagef("give either -body or -body-file, not both")
	case p.Method != "" && !httpguts.ValidHeaderFieldName(p.Method):
		return usagef("-method %q: give one word, such as PUT", p.Method)
	case p.Streams > maxInFlight/p.Connections:
		return usagef("-c times -streams may be at most %d", maxInFlight)
	}
	if p.URL, err = parse.URL(args[0]); err != nil {
		return usagef("%q: %w", parse.WithoutCredentials(args[0]), err)
	}
	if p.URL.Scheme == "h2c" {
		p.URL.Scheme, p.HTTP2 = "http", true
	}
	if p.Streams > 1 && !p.HTTP2 {
		return usagef("-streams needs -http2: an HTTP/1.1 connection carries one request at a time")
	}
	if p.Requests == 0 {
		p.Duration = cmp.Or(p.Duration, 10*time.Second)
	}
	p.Addr, p.URL.Path = addressOf(p.URL).String(), cmp.Or(p.URL.Path, "/")
	if p.TLS, err = b.trust.config(p.URL.Scheme == "https"); err != nil {
		return err
	}
	return b.completeBody(stdin)
}

func (b *benchCommand) completeBody(stdin io.Reader) (err error) {
	p, flag := &b.plan, "-body-file"
	if file, ok := strings.CutPrefix(b.body, "@"); ok && file != "" { // as in curl
		b.bodyFile, flag = file, "the -body file"
	}
	switch b.bodyFile {
	case "":
		p.Body = []byte(b.body)
	case "-":
		if p.Body, err = input.ReadAtMost(stdin, maxBodySize); err != nil {
			err = fmt.Errorf("cannot read the body from standard input: %w", err)
		}
	default:
		p.Body, err = input.ReadFile(flag, b.bodyFile, maxBodySize)
	}
	method := "GET"
	if b.body != "" || b.bodyFile != "" {
		method, p.ContentType = "POST", "application/octet-stream"
	}
	if json.Valid(p.Body) || strings.EqualFold(filepath.Ext(b.bodyFile), ".json") {
		p.ContentType = "application/json"
	}
	p.Method = strings.ToUpper(cmp.Or(p.Method, method))
	return err
}

// progressOn returns nil unless w is a terminal.
func progressOn(w io.Writer) *load.Progress {
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &load.Progress{Terminal: f, Width: func() int {
		width, _, _ := term.GetSize(int(f.Fd()))
		return positive.Or(width, 80)
	}}
}
