package config

import (
	"cmp"
	"errors"
	"net/netip"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/brisk/brisk/cmd/brisk/internal/accesslog"
	"github.com/brisk/brisk/cmd/brisk/internal/input"
	"github.com/brisk/brisk/cmd/brisk/internal/parse"
	"github.com/brisk/brisk/internal/autotls"
	"github.com/brisk/brisk/middleware"
)

// MaxWorkers is the most processes that the command runs.
const MaxWorkers = 1024

const maxFileSize = 4 << 20

// Load reads a file and the files that it names. It changes nothing on disk.
// Its error is Mistakes, unless the file cannot be read at all.
func Load(file string) (*Config, error) {
	text, err := input.ReadText("the config file", file, maxFileSize)
	if err != nil {
		return nil, err
	}
	return read(file, text)
}

func read(file string, text []byte) (*Config, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	d := &document{file: file, dir: filepath.Dir(path), secrets: []string{path}}
	var c *Config
	if data := d.decode(text); data != nil {
		c = readTop(value{document: d, data: data}.table(topSection))
	}
	if d.mistakes != nil {
		slices.SortStableFunc(d.mistakes, func(a, b Mistake) int { return a.Line - b.Line })
		return nil, slices.Compact(d.mistakes)
	}
	return c, nil
}

func readTop(t table) *Config {
	t.hasLog = t.get("access_log").given()
	workers := t.get("workers")
	c := &Config{
		File: t.file, Workers: workers.number(1, MaxWorkers), workersLine: workers.line,
		Trusted: parsedList(t.get("trusted_proxies"), parseTrusted), Log: readLog(t),
	}
	if runtime.GOOS == "windows" {
		workers.refuse("on Windows: leave it out, since one process uses every core")
	}
	listeners := listenerSet{config: c}
	sites := t.get("site").tables(siteSection, "[[site]]")
	if !t.get("site").given() {
		t.fail("there is no site: start one with [[site]]")
	}
	for _, site := range sites {
		c.Sites = append(c.Sites, readSite(site))
	}
	listeners.addSites(sites)
	listeners.addAdmin(t.get("admin"))
	c.ACME = readACME(t, slices.ContainsFunc(c.Sites, func(s Site) bool { return s.ACME }))
	c.Secrets = t.secrets
	return c
}

func parseTrusted(text string) (netip.Prefix, error) {
	network, err := parse.Network(text)
	if err == nil && network.Bits() == 0 {
		err = errors.New("that would let every client choose its own address: list your proxies")
	}
	return network, err
}

func readLog(t table) *Log {
	file, format := t.get("access_log"), t.get("log_format")
	if !file.given() {
		format.refuse(`without a log: add access_log = "access.log", or "-" for standard output`)
		return nil
	}
	log := &Log{File: file.text(), Format: middleware.LogJSON}
	if chosen, ok := parsed(format, accesslog.ParseFormat); ok {
		log.Format = chosen
	}
	switch log.File {
	case "", "-":
	case "off":
		file.fail("to have no log, leave access_log out")
	default:
		log.File = t.resolve(log.File)
		t.secrets = append(t.secrets, log.File)
		if err := input.CanAppend(log.File); err != nil {
			file.fail("cannot write the access log %s: %v", log.File, err)
		}
	}
	return log
}

func readACME(t table, wanted bool) *ACME {
	server, email, ca, dir := t.get("acme_server"), t.get("acme_email"), t.get("acme_ca"), t.get("acme_dir")
	if !wanted {
		for _, v := range []value{server, email, ca, dir} {
			v.refuse("unless a site has acme = true")
		}
		return nil
	}
	a := &ACME{Email: email.text(), Dir: dir.path(), CA: readCA(ca)}
	if url, ok := parsed(server, autotls.ParseDirectory); ok {
		if a.Server = url.String(); url.Scheme != "https" {
			ca.refuse("without TLS: start acme_server with https://")
		}
	}
	var err error
	if !dir.given() {
		a.Dir, err = autotls.DefaultCache()
	}
	if err = cmp.Or(err, input.CanFill(a.Dir)); err != nil && (a.Dir != "" || !dir.given()) {
		dir.fail("cannot keep certificates in %q (%v): choose a folder with acme_dir", a.Dir, err)
	}
	t.secrets = append(t.secrets, a.Dir)
	return a
}

func readCA(v value) []byte {
	file := v.path()
	if file == "" {
		return nil
	}
	pem, err := input.ReadRoots(v.name, file)
	if err != nil {
		v.fail("%v", err)
	}
	return pem
}

// CanReplace returns Mistakes for what differs from the Config being served and cannot change without a restart.
func (c *Config) CanReplace(old *Config) error {
	d := document{file: c.File}
	if c.Workers != old.Workers {
		d.report(c.workersLine, "workers cannot change at a reload: restart, or put it back as it was")
	}
	for _, l := range c.Listeners {
		for _, was := range old.Listeners {
			switch {
			case l.Address == was.Address && (l.TLS != was.TLS || l.Admin != was.Admin):
				d.report(l.Line, "%v cannot change between HTTP, HTTPS and admin at a reload: restart, or use another port", l.Address)
			case l.Address != was.Address && overlap(l.Address, was.Address):
				d.report(l.Line, "%v cannot be opened while %v is being served: restart, or use another port", l.Address, was.Address)
			}
		}
	}
	if d.mistakes != nil {
		return d.mistakes
	}
	return nil
}
