package gateway

import (
	"slices"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/config"
	"github.com/brisk/brisk/internal/autotls"
	"github.com/brisk/brisk/internal/hostname"
	"github.com/brisk/brisk/internal/metrics"
	"github.com/brisk/brisk/middleware"
)

// A builder makes the handlers of one config. It leaves what is being served alone, and gathers such changes in commits.
type builder struct {
	*Gateway
	config  *config.Config
	next    parts
	commits []func()

	acme    *autotls.Manager  // nil if no site uses it
	metrics *metrics.Exporter // nil without an admin listener
	caches  []*routeCache
}

func (b *builder) build() (fronts map[config.Address]*front, err error) {
	if slices.ContainsFunc(b.config.Listeners, func(l config.Listener) bool { return l.Admin }) {
		if b.metrics, err = keep(b, metrics.New); err != nil {
			return nil, err
		}
	}
	if err := b.buildACME(); err != nil {
		return nil, err
	}
	sites := make([]brisk.RequestHandler, len(b.config.Sites))
	for i := range sites {
		if sites[i], err = b.site(&b.config.Sites[i]); err != nil {
			return nil, err
		}
	}
	fronts = map[config.Address]*front{}
	for _, l := range b.config.Listeners {
		f := new(front)
		if l.Admin {
			f.handler = b.admin()
		} else {
			f.handler = b.dispatch(l, sites)
		}
		if l.TLS {
			if f.certificate, err = b.certificates(l); err != nil {
				return nil, err
			}
		}
		fronts[l.Address] = f
	}
	return fronts, nil
}

// dispatch returns a listener's handler, given that of each site.
func (b *builder) dispatch(l config.Listener, sites []brisk.RequestHandler) brisk.RequestHandler {
	noSite := func(ctx *brisk.RequestCtx) { ctx.Error("No site has this host name\n", brisk.StatusMisdirectedRequest) }
	byHost, challenged := map[string]brisk.RequestHandler{hostname.Any: b.counted("no site", noSite)}, false
	for host, binding := range l.Hosts {
		site := &b.config.Sites[binding.Site]
		if byHost[host] = sites[binding.Site]; binding.Redirect {
			byHost[host] = b.counted(site.Hosts[0]+" to https", autotls.Redirect(site.Listen[0].Port))
			challenged = challenged || site.ACME
		}
	}
	handler := middleware.ByHost(byHost)
	if challenged || b.acme != nil && l.Address.Port == "80" {
		handler = b.acme.Wrap(handler)
	}
	if b.config.Log != nil {
		handler = middleware.RequestID(middleware.RequestIDConfig{})(handler)
	}
	if len(b.config.Trusted) > 0 {
		var trusted []string
		for _, network := range b.config.Trusted {
			trusted = append(trusted, network.String())
		}
		handler = middleware.ClientAddr(middleware.ClientAddrConfig{TrustedProxies: trusted})(handler)
	}
	return handler
}

// counted gives a handler's requests to the metrics, under that name.
func (b *builder) counted(name string, handler brisk.RequestHandler) brisk.RequestHandler {
	if b.metrics == nil {
		return handler
	}
	return b.metrics.Wrap(name, handler)
}
