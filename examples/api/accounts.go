package main

import (
	"regexp"
	"sync"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/jsonbody"
	"github.com/brisk/brisk/middleware"
	"golang.org/x/crypto/bcrypt"
)

const maxAccounts = 100

var (
	validName = regexp.MustCompile(`^[a-z0-9]{1,32}$`)
	// decoy is compared when there is no such account, so that the answer takes as long.
	decoy, _ = bcrypt.GenerateFromPassword(nil, bcrypt.DefaultCost)
)

type credentials struct {
	Name     string `json:"name"`
	Password string `json:"password"`
}

func bindCredentials(ctx *brisk.RequestCtx) (c credentials, err error) {
	err = (jsonbody.Binder{MaxBytes: 1 << 10}).Bind(ctx, &c)
	switch {
	case err != nil:
	case !validName.MatchString(c.Name):
		err = &jsonbody.Error{Field: "name", Message: "must be 1 to 32 lower-case letters and digits"}
	case len(c.Password) < 8 || len(c.Password) > 72:
		err = &jsonbody.Error{Field: "password", Message: "must have 8 to 72 bytes"}
	}
	return c, err
}

type accounts struct {
	mu     sync.Mutex
	hashes map[string][]byte // of passwords, by name
}

func (a *accounts) signUp(ctx *brisk.RequestCtx) error {
	c, err := bindCredentials(ctx)
	if err != nil {
		return err
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(c.Password), bcrypt.DefaultCost)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.hashes[c.Name] != nil:
		return &jsonbody.Error{Status: brisk.StatusConflict, Field: "name", Message: "is taken"}
	case len(a.hashes) == maxAccounts:
		return &jsonbody.Error{Status: brisk.StatusInsufficientStorage, Message: "there is no room for more accounts"}
	}
	a.hashes[c.Name] = hash
	jsonbody.Reply(ctx, brisk.StatusCreated, map[string]string{"name": c.Name})
	return nil
}

func (a *accounts) logIn(ctx *brisk.RequestCtx) error {
	c, err := bindCredentials(ctx)
	if err != nil {
		return err
	}
	a.mu.Lock()
	hash, known := a.hashes[c.Name]
	a.mu.Unlock()
	if !known {
		hash = decoy
	}
	if bcrypt.CompareHashAndPassword(hash, []byte(c.Password)) != nil || !known {
		return &jsonbody.Error{Status: brisk.StatusUnauthorized, Message: "the name or the password is wrong"}
	}
	session := middleware.SessionOf(ctx)
	session.Renew()
	session.Set("user", c.Name)
	ctx.SetStatusCode(brisk.StatusNoContent)
	return nil
}

func logOut(ctx *brisk.RequestCtx) {
	middleware.SessionOf(ctx).Destroy()
	ctx.SetStatusCode(brisk.StatusNoContent)
}

func userOf(ctx *brisk.RequestCtx) string { return middleware.SessionOf(ctx).Get("user") }

func requireLogin(next brisk.RequestHandler) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		if userOf(ctx) == "" {
			jsonbody.Fail(ctx, &jsonbody.Error{Status: brisk.StatusUnauthorized, Message: "log in first"})
			return
		}
		next(ctx)
	}
}
