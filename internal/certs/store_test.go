package certs

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const day = 24 * time.Hour

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	testKey    = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	testKeyPEM = encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(testKey)))
)

func encode(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

// issue returns a certificate for testKey, whose dates count from now.
func issue(name string, from, until time.Duration) string {
	template := &x509.Certificate{DNSNames: []string{name}, NotBefore: time.Now().Add(from), NotAfter: time.Now().Add(until)}
	return encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, testKey.Public(), testKey)))
}

// A site follows one file, which holds a key and a chain.
type site struct {
	t      *testing.T
	file   string
	config tls.Config
	logged []string
}

func newSite(t *testing.T, chain string) *site {
	s := &site{t: t, file: filepath.Join(t.TempDir(), "site.pem")}
	s.write(chain)
	var store Store
	s.config.Certificates = []tls.Certificate{must(store.Load(s.file, s.file))}
	store.Follow(&s.config, s.log)
	return s
}

func (s *site) log(_ slog.Level, message string, args ...any) {
	s.logged = append(s.logged, fmt.Sprint(message, args))
}

func (s *site) write(chain string) {
	if err := os.WriteFile(s.file, []byte(testKeyPEM+chain), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// expect checks which certificate two handshakes get, and that the log has one new line with the parts, or none.
func (s *site) expect(name string, parts ...string) {
	s.t.Helper()
	for range 2 {
		time.Sleep(checkInterval)
		if got := must(s.config.GetCertificate(new(tls.ClientHelloInfo))).Leaf.DNSNames[0]; got != name {
			s.t.Errorf("%s is served, want %s", got, name)
		}
	}
	s.expectLogged(parts...)
}

func (s *site) expectLogged(parts ...string) {
	s.t.Helper()
	if len(s.logged) != min(len(parts), 1) {
		s.t.Fatalf("logged %q, want %q", s.logged, parts)
	}
	for _, part := range parts {
		if !strings.Contains(s.logged[0], part) {
			s.t.Errorf("no %q in %q", part, s.logged[0])
		}
	}
	s.logged = nil
}

func TestAFlawIsNamedAtTheStartAndRefusedAtARotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		leaf, issuer := issue("new", -day, day), issue("issuer", -day, day)
		lines := strings.SplitAfter(issuer, "\n")
		for _, c := range [][2]string{
			{issue("new", -2*day, -day), `"new" expired on 1999-12-31`},
			{issue("new", day, 2*day), `"new" is not valid until`},
			{leaf + issue("issuer", -2*day, -day), `"issuer" expired`},
			{leaf + issuer[:len(issuer)/2], "cut off"},
			{leaf + issuer[:7], "cut off"},
			{leaf + issuer[len(issuer)/2:], "cut off"},
			{leaf + issuer[:len(issuer)/2] + "\n" + issuer, "cut off"},
			{leaf + lines[0] + strings.Join(lines[2:], ""), "certificate 2 of the chain is damaged"},
		} {
			chain, cause := c[0], c[1]
			s := newSite(t, chain)
			s.expect("new", "clients may refuse", cause, s.file)

			var store Store
			store.Follow(&tls.Config{Certificates: []tls.Certificate{must(store.Parse([]byte(chain), []byte(testKeyPEM)))}}, s.log)
			s.expectLogged("clients may refuse", cause)

			s = newSite(t, issue("old", -day, day)+issuer)
			s.write(chain)
			s.expect("old", "keeping the old certificate", cause, s.file)
			s.write("subject=new\n---\n" + leaf + "\n---\n" + issuer + "---\n")
			s.expect("new")
		}
	})
}

func TestTimeAloneCanMakeTheWaitingCertificateTheBetterOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, issue("first", -day, 2*day))
		s.write(issue("second", day, 3*day))
		s.expect("first", "not valid until")
		time.Sleep(day)
		s.expect("second")

		s.write(issue("third", -day, 5*day) + "-----BEGIN CERTIFICATE-----\nMII")
		s.expect("second", "keeping", "cut off")
		time.Sleep(2 * day)
		s.expect("third", "may refuse", "cut off")
		time.Sleep(3 * day)
		s.expect("third", "may refuse", "expired")
	})
}

func TestOpenSSLsOwnLabelsAreRead(t *testing.T) {
	block, _ := pem.Decode([]byte(issue("a", -day, day)))
	trustSettings := "\x30\x0c\x30\x0a\x06\x08\x2b\x06\x01\x05\x05\x07\x03\x01"
	v := must(parse([]byte(encode(TrustedLabel, []byte(string(block.Bytes)+trustSettings))+encode("X509 CERTIFICATE", block.Bytes)), []byte(testKeyPEM)))
	if got := v.cert.Certificate; len(got) != 2 || !bytes.Equal(got[0], block.Bytes) || !bytes.Equal(got[1], block.Bytes) {
		t.Errorf("the chain is %x", got)
	}
}

func TestAChainWithoutItsLeafIsCalledDamaged(t *testing.T) {
	other, _, _ := SelfSigned("issuer")
	if _, err := parse([]byte(issue("a", -day, day)[100:]+string(other)), []byte(testKeyPEM)); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestEveryCutInsideABlockIsNoticed(t *testing.T) {
	one := issue("a", -day, day)
	for n := len("-----B"); n < len(one)-1; n++ {
		if blocks, err := Blocks([]byte(one + one[:n])); len(blocks) != 1 || err == nil {
			t.Fatalf("cut at %d: %d blocks, %v", n, len(blocks), err)
		}
	}
}

func FuzzBlocks(f *testing.F) {
	f.Add([]byte(testKeyPEM + issue("a", -day, day) + "\r\n\r\n-----BEG"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if blocks, _ := Blocks(data); len(blocks) > bytes.Count(Tidy(data), []byte("-----BEGIN")) {
			t.Fatalf("%d blocks", len(blocks))
		}
		if v, err := parse(data, data); err == nil && len(v.cert.Certificate) == 0 {
			t.Fatal("an empty chain was accepted")
		}
	})
}
