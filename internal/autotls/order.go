package autotls

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/crypto/acme"
)

// The limits on one request to the authority, and on a whole order.
const (
	requestTimeout = 30 * time.Second
	orderTimeout   = 3 * time.Minute
)

// The types of challenge.
const (
	httpChallenge = "http-01"
	tlsChallenge  = "tls-alpn-01"
)

// order gets a new certificate, with a new key. The caller holds the host's lock.
func (m *Manager) order(ctx context.Context, name string) (*tls.Certificate, error) {
	select {
	case m.orders <- struct{}{}:
		defer func() { <-m.orders }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, orderTimeout)
	defer cancel()
	client, err := m.register(ctx)
	if err != nil {
		return nil, err
	}
	types := []string{tlsChallenge}
	if m.answersHTTP.Load() {
		types = []string{httpChallenge, tlsChallenge}
	}
	var failures []error
	for _, challengeType := range types { // a failed challenge ends its order, so each type needs its own
		order, err := client.AuthorizeOrder(ctx, acme.DomainIDs(name))
		if err != nil {
			return nil, errors.Join(append(failures, err)...)
		}
		if err = m.authorize(ctx, client, order, name, challengeType); err == nil {
			return finalize(ctx, client, order, name)
		}
		port := map[string]int{httpChallenge: 80, tlsChallenge: 443}[challengeType]
		failures = append(failures, fmt.Errorf("check that the name and its port %d lead here: %w", port, err))
	}
	return nil, errors.Join(failures...)
}

// register returns a client for the folder's account, which it opens if there is none.
func (m *Manager) register(ctx context.Context) (*acme.Client, error) {
	unlock, err := m.store.lock(ctx, accountName)
	if err != nil {
		return nil, err
	}
	defer unlock()
	key, err := m.accountKey()
	if err != nil {
		return nil, err
	}
	client := &acme.Client{Key: key, DirectoryURL: m.directory, HTTPClient: m.http, UserAgent: "brisk"}
	var account acme.Account
	if m.email != "" {
		account.Contact = []string{"mailto:" + m.email}
	}
	if _, err := client.Register(ctx, &account, acme.AcceptTOS); err != nil && !errors.Is(err, acme.ErrAccountAlreadyExists) {
		return nil, err
	}
	return client, nil
}

func (m *Manager) accountKey() (crypto.Signer, error) {
	text, err := m.store.read(accountName, keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		key, err := newKey()
		if err != nil {
			return nil, err
		}
		if text, err = encodeKey(key); err != nil {
			return nil, err
		}
		return key, m.store.write(accountName, keyFile, text)
	} else if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(text); block != nil {
		if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is damaged: restore it, or remove it to open a new account", m.store.path(accountName, keyFile))
}

func newKey() (*ecdsa.PrivateKey, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }

// authorize meets a challenge of the given type for each authorization that the order lacks.
func (m *Manager) authorize(ctx context.Context, client *acme.Client, order *acme.Order, name, challengeType string) error {
	defer m.store.remove(name, httpAnswerFile)
	defer m.store.remove(name, tlsAnswerFile)
	for _, url := range order.AuthzURLs {
		authorization, err := client.GetAuthorization(ctx, url)
		if err != nil {
			return err
		}
		if authorization.Status == acme.StatusValid {
			continue
		}
		i := slices.IndexFunc(authorization.Challenges, func(c *acme.Challenge) bool { return c.Type == challengeType })
		if i < 0 {
			return fmt.Errorf("the authority does not offer %s", challengeType)
		}
		if err := m.storeAnswer(client, authorization.Challenges[i], name); err != nil {
			return err
		}
		if _, err := client.Accept(ctx, authorization.Challenges[i]); err != nil {
			return err
		}
		if _, err := client.WaitAuthorization(ctx, url); err != nil {
			return err
		}
	}
	_, err := client.WaitOrder(ctx, order.URI)
	return err
}

// storeAnswer puts the answer to a challenge where every process finds it.
func (m *Manager) storeAnswer(client *acme.Client, challenge *acme.Challenge, name string) error {
	if challenge.Type == httpChallenge {
		answer, err := client.HTTP01ChallengeResponse(challenge.Token)
		if err != nil {
			return err
		}
		return m.store.write(name, httpAnswerFile, []byte(answer))
	}
	answer, err := client.TLSALPN01ChallengeCert(challenge.Token, name)
	if err != nil {
		return err
	}
	return m.store.writeCertificate(name, tlsAnswerFile, &answer)
}

func finalize(ctx context.Context, client *acme.Client, order *acme.Order, name string) (*tls.Certificate, error) {
	key, err := newKey()
	if err != nil {
		return nil, err
	}
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{DNSNames: []string{name}}, key)
	if err != nil {
		return nil, err
	}
	chain, _, err := client.CreateCertFromOrder(ctx, order, request, true)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(chain[0]) // package acme refuses an empty chain
	if err != nil {
		return nil, err
	}
	if !key.PublicKey.Equal(leaf.PublicKey) || leaf.VerifyHostname(name) != nil {
		return nil, errors.New("the authority sent a certificate for another key or name")
	}
	return &tls.Certificate{Certificate: chain, PrivateKey: key, Leaf: leaf}, nil
}
