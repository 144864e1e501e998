package router

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A pattern is the parsed form of "[METHOD ][HOST]/[PATH]".
type pattern struct {
	msgstate.Pattern
	method, host, path string
	segments           []segment
}

// A segment is what a pattern asks of the text after one slash.
type segment struct {
	kind    segmentKind
	literal string // in canonical form; empty for {$}
}

type segmentKind int

const (
	literal segmentKind = iota
	anyOne              // {name}: one segment that is not empty
	anyRest             // {name...} or a final slash: one or more segments, of which the last may be empty
)

func parsePattern(text string) (*pattern, error) {
	p := &pattern{Pattern: msgstate.Pattern{Text: text}}
	rest := text
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		p.method, rest = text[:i], strings.TrimLeft(text[i:], " \t")
	}
	if p.method != "" && !fields.IsToken(p.method) {
		return nil, fmt.Errorf("%q is no method", p.method)
	}
	slash := strings.IndexByte(rest, '/')
	if slash < 0 {
		return nil, errors.New("it has no path, which starts with a slash")
	}
	p.host, p.path = strings.ToLower(rest[:slash]), rest[slash:]
	switch {
	case strings.Contains(p.host, "{"):
		return nil, errors.New("a wildcard must come after a slash")
	case withoutPort(p.host) != p.host:
		return nil, errors.New("hosts are matched without their port")
	case cleanPath(p.path) != p.path:
		return nil, errors.New(`no request reaches a path with "//", "." or ".."`)
	}
	parts := strings.Split(p.path[1:], "/")
	for i, part := range parts {
		if err := p.addSegment(part, i == len(parts)-1); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *pattern) addSegment(text string, last bool) error {
	if text == "" {
		p.segments = append(p.segments, segment{kind: anyRest})
		return nil
	}
	if !strings.Contains(text, "{") {
		p.segments = append(p.segments, segment{literal: canonicalLiteral(text)})
		return nil
	}
	if text[0] != '{' || text[len(text)-1] != '}' {
		return fmt.Errorf("the wildcard in %q must fill its segment", text)
	}
	name, isRest := strings.CutSuffix(text[1:len(text)-1], "...")
	switch {
	case (isRest || text == "{$}") && !last:
		return fmt.Errorf("%s must come last", text)
	case text == "{$}":
		p.segments = append(p.segments, segment{})
		return nil
	case !isIdentifier(name):
		return fmt.Errorf("the name in %s is no Go identifier", text)
	case slices.Contains(p.Names, name):
		return fmt.Errorf("two wildcards are named %s", name)
	}
	s := segment{kind: anyOne}
	if isRest {
		s.kind = anyRest
	}
	p.Names, p.segments = append(p.Names, name), append(p.segments, s)
	return nil
}

func isIdentifier(name string) bool {
	for i, c := range name {
		if c != '_' && !unicode.IsLetter(c) && (i == 0 || !unicode.IsDigit(c)) {
			return false
		}
	}
	return name != ""
}

// parsePrefix parses "[HOST]/[PATH]" or "" as the subtree that it names.
func parsePrefix(text string) (*pattern, error) {
	if text != "" && !strings.Contains(text, "/") {
		return nil, errors.New("it has no slash")
	}
	p, err := parsePattern(strings.TrimSuffix(text, "/") + "/")
	if err == nil && p.method != "" {
		return nil, errors.New("a prefix has no method")
	}
	return p, err
}

// rootPattern returns the pattern for a group's own root if text is empty or only a method, and otherwise nil.
// Lower case is refused, since "users" is more likely a path without its slash.
func rootPattern(text string) *pattern {
	method := strings.TrimRight(text, " \t")
	if method != "" && (!fields.IsToken(method) || strings.Trim(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") != "") {
		return nil
	}
	return &pattern{Pattern: msgstate.Pattern{Text: method}, method: method}
}

// under returns p as it reads below prefix.
// A group's root stays one under an empty prefix, unless that is the last.
func (p *pattern) under(prefix *pattern, last bool) (*pattern, error) {
	if prefix.Text == "/" && (p.path != "" || !last) {
		return p, nil
	}
	if p.host != "" && prefix.host != "" {
		return nil, errors.New("both name a host")
	}
	text := prefix.host + p.host + strings.TrimSuffix(prefix.path, "/") + p.path
	if !strings.Contains(text, "/") {
		text += "/{$}"
	}
	if p.method != "" {
		text = p.method + " " + text
	}
	return parsePattern(text)
}

// cleanPath resolves "//", "." and ".." in a path that starts with a slash, and keeps a final slash.
func cleanPath(p string) string {
	clean := path.Clean(p)
	if clean == "/" || !strings.HasSuffix(p, "/") {
		return clean
	}
	if clean == p[:len(p)-1] {
		return p
	}
	return clean + "/"
}

func withoutPort(host string) string {
	if i := strings.LastIndexAny(host, ":]"); i >= 0 && host[i] == ':' {
		return host[:i]
	}
	return host
}
