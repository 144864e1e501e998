// Command autocert serves HTTPS with certificates that it gets and renews from Let's Encrypt.
// Running it accepts their terms of service. Ports 80 and 443 of each host must lead to it.
//
//	autocert -cache /var/lib/example/certificates example.com www.example.com
package main

import (
	"crypto/tls"
	"flag"
	"log"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
)

func main() {
	cache := flag.String("cache", "certificates", "the folder that keeps keys and certificates between runs")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("name the hosts to get certificates for")
	}
	secure, plain := newServers(newManager(*cache, flag.Args()))
	go func() { log.Fatal(plain.ListenAndServe(":80")) }()
	log.Fatal(secure.ListenAndServeTLS(":443", "", ""))
}

func newManager(cache string, hosts []string) *autocert.Manager {
	return &autocert.Manager{
		Prompt: autocert.AcceptTOS,
		Cache:  autocert.DirCache(cache),
		// Without a list, anyone could use up the issuer's rate limit by asking for made-up names.
		HostPolicy: autocert.HostWhitelist(hosts...),
	}
}

// newServers returns the site, and a server that answers the issuer's challenges and redirects the rest to HTTPS.
func newServers(manager *autocert.Manager) (secure, plain *brisk.Server) {
	secure = &brisk.Server{
		Handler: func(ctx *brisk.RequestCtx) { ctx.SetBodyString("Hello over TLS\n") },
		// Not manager.TLSConfig(), which offers HTTP/2 whether or not the server has it turned on.
		TLSConfig: &tls.Config{GetCertificate: manager.GetCertificate, NextProtos: []string{"http/1.1", acme.ALPNProto}},
	}
	return secure, &brisk.Server{Handler: adaptor.NewFastHTTPHandler(manager.HTTPHandler(nil))}
}
