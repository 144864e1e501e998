package gateway

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"math"
	"strings"

	"github.com/brisk/brisk/cmd/brisk/internal/config"
	"github.com/brisk/brisk/cmd/brisk/internal/input"
	"github.com/brisk/brisk/internal/autotls"
	"github.com/brisk/brisk/internal/certs"
	"github.com/brisk/brisk/internal/hostname"
)

type certificateFunc func(*tls.ClientHelloInfo) (*tls.Certificate, error)

func (b *builder) buildACME() (err error) {
	c := b.config.ACME
	if c == nil {
		return nil
	}
	b.acme, err = keep(b, func() (*autotls.Manager, error) {
		return autotls.New(autotls.Config{Directory: c.Server, Email: c.Email, Cache: c.Dir, Roots: input.Pool(c.CA), Logger: b.logger})
	}, c)
	var hosts []string
	for _, site := range b.config.Sites {
		if site.ACME {
			hosts = append(hosts, site.Hosts...)
		}
	}
	b.commits = append(b.commits, func() { _ = b.acme.SetHosts(hosts) }) // config has parsed each
	return err
}

// certificates chooses by the name that a client asks for, as requests are matched to sites.
// For a name that no site has, or none, it takes that of the first site with a certificate file.
func (b *builder) certificates(l config.Listener) (certificateFunc, error) {
	var (
		byName   hostname.Table[certificateFunc]
		fallback certificateFunc
		first    = math.MaxInt
	)
	for host, binding := range l.Hosts {
		site := &b.config.Sites[binding.Site]
		if site.ACME {
			byName.Add(host, b.acme.GetCertificate)
			continue
		}
		get, err := keep(b, func() (certificateFunc, error) { return b.followFiles(site.Cert, site.Key) }, site.Cert, site.Key)
		if err != nil {
			return nil, err
		}
		if byName.Add(host, get); binding.Site < first {
			first, fallback = binding.Site, get
		}
	}
	return func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if get, ok := byName.Find(strings.ToLower(hello.ServerName)); ok {
			return get(hello)
		}
		if fallback != nil {
			return fallback(hello)
		}
		return nil, fmt.Errorf("no site has the name %.100q", hello.ServerName)
	}, nil
}

// followFiles serves the latest good certificate that the files have held.
func (g *Gateway) followFiles(certFile, keyFile string) (certificateFunc, error) {
	var store certs.Store
	cert, err := store.Load(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	followed, logger := tls.Config{Certificates: []tls.Certificate{cert}}, g.slog()
	store.Follow(&followed, func(level slog.Level, message string, args ...any) {
		logger.Log(context.Background(), level, message, args...)
	})
	return followed.GetCertificate, nil
}

func (g *Gateway) slog() *slog.Logger { return slog.New(slog.NewTextHandler(g.logger.Writer(), nil)) }
