package main

import (
	"context"
	"errors"
	"sync"

	"github.com/brisk/brisk"
	"golang.org/x/crypto/bcrypt"
)

const maxAccounts = 100

// decoy is compared when there is no such account, so that the answer takes as long.
var decoy, _ = bcrypt.GenerateFromPassword(nil, bcrypt.DefaultCost)

type credentials struct {
	Body struct {
		Name     string `json:"name" pattern:"^[a-z0-9]{1,32}$"`
		Password string `json:"password" minLength:"8" maxLength:"72" doc:"At most 72 bytes"`
	}
}

type account struct {
	Name string `json:"name"`
}

type accounts struct {
	mu     sync.Mutex
	hashes map[string][]byte // of passwords, by name
}

func (a *accounts) signUp(_ context.Context, in *credentials) (*struct{ Body account }, error) {
	hash, err := bcrypt.GenerateFromPassword([]byte(in.Body.Password), bcrypt.DefaultCost)
	if errors.Is(err, bcrypt.ErrPasswordTooLong) { // maxLength counts characters
		return nil, &brisk.StatusError{Status: brisk.StatusUnprocessableEntity, Field: "body.password", Message: "must have at most 72 bytes"}
	} else if err != nil {
		return nil, internal(err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.hashes[in.Body.Name] != nil:
		return nil, &brisk.StatusError{Status: brisk.StatusConflict, Field: "body.name", Message: "is taken"}
	case len(a.hashes) == maxAccounts:
		return nil, brisk.NewError(brisk.StatusConflict, "there is no room for more accounts")
	}
	a.hashes[in.Body.Name] = hash
	return &struct{ Body account }{account{in.Body.Name}}, nil
}

func (a *accounts) logIn(ctx context.Context, in *credentials) (*struct{}, error) {
	a.mu.Lock()
	hash, known := a.hashes[in.Body.Name]
	a.mu.Unlock()
	if !known {
		hash = decoy
	}
	if bcrypt.CompareHashAndPassword(hash, []byte(in.Body.Password)) != nil || !known {
		return nil, brisk.NewError(brisk.StatusUnauthorized, "the name or the password is wrong")
	}
	sessionOf(ctx).Renew()
	sessionOf(ctx).Set("user", in.Body.Name)
	return nil, nil
}

func logOut(ctx context.Context, _ *struct{}) (*struct{}, error) {
	sessionOf(ctx).Destroy()
	return nil, nil
}

// internal has err logged and not sent. Huma sends the text of an error that has no status.
func internal(err error) error {
	return &brisk.StatusError{Status: brisk.StatusInternalServerError, Err: err}
}
