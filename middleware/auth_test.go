package middleware_test

import (
	"encoding/base64"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

func sayUser(ctx *brisk.RequestCtx) { ctx.SetBodyString(middleware.UserOf(ctx)) }

func basic(pair string) string {
	return "Authorization: basic " + base64.StdEncoding.EncodeToString([]byte(pair))
}

func TestBasicAuthNeedsTheUsersOwnPassword(t *testing.T) {
	h := middleware.BasicAuth(middleware.BasicAuthConfig{Realm: "shop", Users: map[string]string{"ada": "a:ß", "bob": "b"}})(sayUser)
	call(t, h, "GET /", basic("ada:a:ß")).says("ada")
	call(t, h, "GET /", basic("bob:b")).says("bob")
	for _, fields := range [][]string{nil, {basic("ada:b")}, {basic("bob:")}, {basic("bob")}, {basic(":")}, {basic("eve:b")},
		{"Authorization: Basic !"}, {"Authorization: Bearer Ym9iOmI="}, {basic("bob:b"), basic("bob:b")}} {
		call(t, h, "GET /", fields...).status(401).has("WWW-Authenticate", `Basic realm="shop", charset="UTF-8"`)
	}
}

func TestBearerAuthSaysWhatIsWrong(t *testing.T) {
	h := middleware.BearerAuth(middleware.BearerAuthConfig{Tokens: map[string]string{"ci": "s3cret"}})(sayUser)
	call(t, h, "GET /", "authorization: bearer  s3cret").says("ci")
	call(t, h, "GET /").status(401).has("WWW-Authenticate", `Bearer realm="restricted"`)
	call(t, h, "GET /", "Authorization: Bearer s3cre").status(401).has("WWW-Authenticate", `Bearer realm="restricted", error="invalid_token"`)
}

func TestACheckThatFailsLetsNobodyIn(t *testing.T) {
	var log logBook
	var failure error
	h := middleware.BasicAuth(middleware.BasicAuthConfig{Logger: log.logger(),
		Check: func(_ *brisk.RequestCtx, _, password string) (bool, error) { return password == "yes", failure },
	})(sayUser)
	bearer := middleware.BearerAuth(middleware.BearerAuthConfig{Logger: log.logger(),
		Check: func(_ *brisk.RequestCtx, token string) (string, error) { return token, failure },
	})(sayUser)
	call(t, h, "GET /", basic("ada:yes")).says("ada")
	call(t, h, "GET /", basic("ada:no")).status(401)
	call(t, bearer, "GET /", "Authorization: Bearer ada").says("ada")
	failure = errDown
	call(t, h, "GET /", basic("ada:yes")).status(503)
	call(t, bearer, "GET /", "Authorization: Bearer ada").status(503)
	log.has(t, errDown.Error())
}
