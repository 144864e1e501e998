package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestHelpAndVersionGoToStandardOutput(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"help": "brisk bench localhost:8080", "--help": "Examples:", "-h": "Usage:",
		"help serve": "-spa", "proxy -h": "-to URL", "bench x --help": "-rate N",
		"-version": "brisk (devel) go", "version": "brisk ", "serve -version": "brisk ",
	} {
		contains(t, start(t, "", strings.Fields(line)...).exits(t, 0).out, want)
	}
}

func TestEveryFlagInTheManualExists(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/command.md")
	must(t, err)
	synopses := map[string]bool{}
	for _, cmd := range commands() {
		flags := newFlagSet()
		cmd.define(flags)
		for _, f := range flags.listed {
			synopses[f.synopsis], synopses[strings.Fields(f.synopsis)[0]] = true, true
		}
	}
	for _, match := range regexp.MustCompile("`-([a-z][^`]*)`").FindAllStringSubmatch(string(page), -1) {
		if !synopses[match[1]] {
			t.Errorf("docs/command.md names -%s, which no command has", match[1])
		}
	}
}

func TestFlagsStandOnEitherSideOfArguments(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{"-x a b": "a b", "a -x b": "a b", "a b --x": "a b", "-x -- -y -z": "-y -z", "- -x": "-"} {
		flags, x := newFlagSet(), false
		flags.toggle(&x, "x", "")
		args, err := flags.parse(strings.Fields(line))
		must(t, err)
		equal(t, line, strings.Join(args, " "), want)
		equal(t, line, x, true)
	}
}

func TestAWrongCommandLineExitsWith2AndSaysWhatToDo(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"":                                          "Usage:",
		"sevre":                                     "start with serve, proxy, run, check or bench",
		"serve -port 1":                             "no flag -port\nRun 'brisk help serve'",
		"serve a b":                                 "one folder",
		"serve -addr 99999":                         "from 1 to 65535",
		"serve -addr https://localhost:0":           "add -cert and -key",
		"serve -key k":                              "add -cert",
		"serve -acme a.test -cert c":                "not both",
		"serve -acme localhost":                     "public name",
		"serve -acme *.a.test":                      "wildcard",
		"serve -acme-email a@b.test":                "need -acme",
		"serve -log-json -log-combined":             "not both",
		"serve -reload-drain 1m":                    "needs -prefork",
		"serve -workers 0":                          "from 1 to",
		"proxy":                                     "needs a backend",
		"proxy 3000":                                "-to URL",
		"proxy -to 8080":                            "another port with -addr",
		"proxy -to localhost:1/api":                 "keeps its own path",
		"proxy -to ftp://localhost":                 "start it with http://",
		"proxy -to 1 -trust office":                 "10.0.0.0/8",
		"proxy -to 1 -health up":                    "/healthz",
		"proxy -to 1 -health grpc":                  "h2c://",
		"proxy -to 1 -balance least_conn":           "did you mean least_conns?",
		"proxy -to 1 -insecure":                     "https://",
		"bench":                                     "needs a URL",
		"bench -d soon :1":                          "such as 500ms",
		"bench -rate NaN :1":                        "plain number",
		"bench -H Accept :1":                        "'Name: value'",
		"bench -H Content-Length:5 :1":              "follows from the body",
		"bench -streams 2 :1":                       "needs -http2",
		"serve -addr 1 -addr 2":                     `takes one value, and was already given "1"`,
		"serve -cert a -cert b":                     "takes one value",
		"proxy -to 3001;3002":                       "put commas between",
		"proxy -to 3001-3002":                       "neither a port, a name nor an IP address",
		"proxy -to 127.0.0.1.3000":                  "neither a port",
		"proxy -to a&b":                             "only letters, digits",
		"proxy -to 1 -timeout 1d":                   "d is not a unit",
		"proxy -to 1 -timeout 0":                    "above zero",
		"bench -t2 :1":                              "no flag -t: leave it out",
		"bench -XPUT :1":                            "use -method",
		"bench --data x :1":                         "use -body",
		"bench -n 1.5 :1":                           "whole number",
		"bench -body a -body-file b :1":             "not both",
		"bench -http2 -c 100000 -streams 100000 :1": "at most",
	} {
		p := start(t, t.TempDir(), strings.Fields(line)...).exits(t, exitUsage)
		contains(t, p.err, want)
		equal(t, line+": standard output", p.out.String(), "")
	}
}

func TestAFailureExitsWith1AndSaysWhatToDo(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	cert, key := certificate(t, "localhost")
	_, otherKey := certificate(t, "localhost")
	dir := folder(t, "cert", cert, "key", key, "other", otherKey, "notes", "text",
		"trusted", strings.ReplaceAll(cert, "CERT", "TRUSTED CERT"), "partial", cert+cert[:100], "cutkey", key[:100],
		"cut", cert[:100], "locked", "-----BEGIN ENCRYPTED PRIVATE KEY-----\n")
	for line, want := range map[string]string{
		"serve -addr " + taken.Addr().String():            "is in use: stop the program",
		"serve -workers 1 -addr " + taken.Addr().String(): "is in use: stop the program",
		"serve nowhere":                "no such folder",
		"serve 3000":                   "write -addr 3000",
		"serve notes":                  "is a file",
		"serve -spa":                   "build the app first",
		"serve -log-file no/log":       "cannot write -log-file",
		"serve -cert cert -key other":  "does not match the certificate",
		"serve -cert key -key cert":    "use -cert cert -key key",
		"serve -cert cert":             "add -key FILE",
		"serve -cert gone -key key":    "cannot read -cert gone",
		"serve -cert notes -key key":   "notes holds no PEM certificate",
		"serve -cert cert -key notes":  "notes holds no PEM private key",
		"serve -cert cert -key locked": "has a passphrase",
		"serve -cert cut -key key":     "damaged",
		"bench -body-file gone :1":     "cannot read -body-file gone",
		"bench -body @gone :1":         "cannot read the -body file gone",
		"bench -ca trusted https://:1": "openssl x509 -in trusted",
		"bench -ca partial https://:1": "partial is cut off",
		"serve -cert cert -key cutkey": "cutkey is cut off",
		"bench -ca notes https://:1":   "notes holds no intact PEM certificate",
	} {
		contains(t, start(t, dir, strings.Fields(line)...).exits(t, exitFailure).err, want)
	}
}

func TestBenchTakesTheHabitsOfWrkAndCurl(t *testing.T) {
	t.Parallel()
	file := filepath.Join(folder(t, "item.json", "[1]\n"), "item.json")
	b, flags := new(benchCommand), newFlagSet()
	b.define(flags)
	args, err := flags.parse([]string{"-c10", ":1", "-d1s", "-n", "10k", "-rate", "1.5M", "-HA: b=c", "-H", "D: e", "-body", "@" + file, "-c", "10"})
	must(t, err)
	must(t, b.complete(args, nil))
	p := b.plan
	equal(t, "plan", fmt.Sprintf("%d %v %d %.0f %v %s %s %q", p.Connections, p.Duration, p.Requests, p.Rate, p.Header, p.Method, p.ContentType, p.Body),
		`10 1s 10000 1500000 [{A b=c} {D e}] POST application/json "[1]\n"`)
}
