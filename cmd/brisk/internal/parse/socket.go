package parse

import (
	"regexp"
	"strings"
)

var socketForm = regexp.MustCompile(`^((?i:[a-z0-9]+://)?(?i:unix):)(.*)$`)

// Socket reports whether a backend is a Unix socket, as in unix:/path or h2c://unix:/path, and splits it before the path.
// With a number for the path it is a host named unix. Package proxy checks the rest.
func Socket(text string) (prefix, path string, ok bool) {
	parts := socketForm.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || isNumber(strings.TrimSuffix(parts[2], "/")) {
		return "", "", false
	}
	return parts[1], parts[2], true
}
