package middleware

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"strings"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// maxCredentials bounds a token, and an encoded user and password.
const maxCredentials = 16 << 10

// credentials returns what follows the scheme in an Authorization field.
func credentials(value, scheme string) (text string, ok bool) {
	given, text, _ := strings.Cut(value, " ")
	text = strings.TrimLeft(text, " ")
	return text, fields.EqualFold(given, scheme) && isBearerToken(text)
}

// isBearerToken allows more than RFC 6750 does, as API keys do.
func isBearerToken(text string) bool {
	return text != "" && len(text) <= maxCredentials && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// parseBearer returns a part of value.
func parseBearer(value string) (token string, ok bool) { return credentials(value, "Bearer") }

// parseBasic returns strings of their own.
func parseBasic(value string) (user, password string, ok bool) {
	encoded, ok := credentials(value, "Basic")
	if !ok {
		return "", "", false
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", "", false
	}
	return splitBasic(string(decoded))
}

func splitBasic(pair string) (user, password string, ok bool) {
	user, password, ok = strings.Cut(pair, ":")
	return user, password, ok && user != "" && !strings.ContainsFunc(pair, bytesconv.IsControl[rune])
}

// secrets holds digests, so that the time of a search tells nothing of a secret's length or content.
type secrets struct {
	owners  []string
	digests [][sha256.Size]byte
}

func (s *secrets) add(owner, secret string) {
	s.owners, s.digests = append(s.owners, owner), append(s.digests, sha256.Sum256(mem.Bytes(secret)))
}

// owner returns whose secret it is, or "". It always compares with all.
func (s *secrets) owner(secret string) string {
	digest, found := sha256.Sum256(mem.Bytes(secret)), -1
	for i := range s.digests {
		found = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(digest[:], s.digests[i][:]), i, found)
	}
	if found < 0 {
		return ""
	}
	return s.owners[found]
}
