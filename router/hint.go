package router

import (
	"cmp"
	"log/slog"
	"strings"
)

// warnOfForeignWildcards logs a hint for each segment of p that other routers would take for a wildcard.
// Here it is literal text, and may be meant so: hence no panic.
func warnOfForeignWildcards(p *pattern) {
	for text := range strings.SplitSeq(p.path, "/") {
		var meant, escaped string
		if name, ok := strings.CutPrefix(text, ":"); ok && name != "" {
			meant, escaped = "{"+strings.TrimSuffix(name, "?")+"}", "%3A"+name
		} else if name, ok := strings.CutPrefix(text, "*"); ok && (name == "" || isIdentifier(name)) {
			meant, escaped = "{"+cmp.Or(name, "rest")+"...}", "%2A"+name
		} else {
			continue
		}
		slog.Warn("brisk: "+text+" in a pattern matches only that very text: write "+meant+" for a wildcard, or "+escaped+" to keep the text",
			"pattern", p.Text)
	}
}
