// Package htpasswd reads Apache's password files, and guards a handler with one.
// It may import package middleware and those below it.
package htpasswd

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
)

// maxCost takes about a second, which each client's first request waits for.
const maxCost = 14

var bcryptForm = regexp.MustCompile(`^\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}$`)

// Parse returns each user's bcrypt hash. It tells report of every line that is wrong, without quoting a password.
func Parse(text string, report func(line int, fault string)) map[string]string {
	hashes, faults := map[string]string{}, 0
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		user, rest, hasHash := strings.Cut(line, ":")
		hash, _, _ := strings.Cut(rest, ":") // a comment may follow
		user, hash = strings.TrimSpace(user), strings.TrimSpace(hash)
		cost, err := bcrypt.Cost([]byte(hash))
		var fault string
		switch {
		case strings.ContainsRune(line, '\r'):
			fault = "save the file with LF or CRLF line ends"
		case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
			fault = "save the file as UTF-8"
		case !hasHash || user == "":
			fault = "a line is USER:HASH, as htpasswd -B FILE USER writes it"
		case strings.ContainsFunc(user, func(r rune) bool { return !unicode.IsPrint(r) }):
			fault = fmt.Sprintf("the name %+.60q has an invisible character: retype it", user)
		case err != nil || !bcryptForm.MatchString(hash):
			fault = fmt.Sprintf("%.60q has no whole bcrypt hash: set the password again with htpasswd -B FILE USER", user)
		case cost > maxCost:
			fault = fmt.Sprintf("%.60q has a bcrypt cost of %d, which would stall requests: set the password again with htpasswd -B -C 10", user, cost)
		case hashes[user] != "" && hashes[user] != hash:
			fault = fmt.Sprintf("%.60q is here twice: keep one line", user)
		default:
			hashes[user] = hash
			continue
		}
		faults++
		report(i+1, fault)
	}
	if len(hashes) == 0 && faults == 0 {
		report(1, "there is no user: add one with htpasswd -B FILE USER")
	}
	return hashes
}
