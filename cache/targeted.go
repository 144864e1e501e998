package cache

import (
	"regexp"
	"strings"
	"sync"

	"github.com/brisk/brisk/internal/wire/fields"
)

const headerCDNCacheControl = "CDN-Cache-Control"

// The grammar of a member of a dictionary (RFC 8941, 3.2). Its groups are the key and the value.
const (
	keyPattern  = `[a-z*][a-z0-9_.*-]*`
	barePattern = `(?:-?\d{1,12}\.\d{1,3}|-?\d{1,15}|"(?:[ !#-\[\]-~]|\\["\\])*"|` +
		"[A-Za-z*][\\w!#$%&'*+.^`|~:/-]*" + `|:[A-Za-z0-9+/=]*:|\?[01])`
	parametersPattern = `(?:; *` + keyPattern + `(?:=` + barePattern + `)?)*`
	itemPattern       = barePattern + parametersPattern
	innerListPattern  = `\( *(?:` + itemPattern + `(?: +` + itemPattern + `)* *)?\)`
	memberPattern     = `^(` + keyPattern + `)(?:=(` + barePattern + `|` + innerListPattern + `))?` + parametersPattern + `$`
)

var dictionaryMember = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(memberPattern) })

// parseTargeted reads CDN-Cache-Control. A field that is empty or no dictionary counts as absent, and a directive
// with a value of the wrong type is left out (RFC 9213, 2.1). Of a repeated one the last counts.
func parseTargeted(value string) (d directives, ok bool) {
	if value = fields.TrimSpace(value); value == "" || strings.HasSuffix(value, ",") {
		return directives{}, false
	}
	for value != "" {
		var text string
		text, value = fields.CutUnquoted(value, ',')
		member := dictionaryMember().FindStringSubmatch(fields.TrimSpace(text))
		if member == nil {
			return directives{}, false
		}
		found := directiveNamed(member[1])
		valid := member[2] != "?0"
		if argument := d.argument(found); argument != nil {
			*argument, valid = parseSeconds(member[2])
		}
		if d.present &^= found; valid {
			d.present |= found
		}
	}
	return d, true
}
