package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A document is a file that is being read, and the mistakes found so far.
type document struct {
	hasLog    bool
	file, dir string
	// lines holds the line of each table, key and list item, by its place.
	lines    map[place]int
	mistakes Mistakes
	secrets  []string
}

// A place is the keys and list indexes that lead to a value.
type place string

func (p place) key(name string) place { return p + "." + place(strconv.Quote(name)) }
func (p place) item(i int) place      { return p + "." + place(strconv.Itoa(i)) }

func (d *document) report(line int, format string, args ...any) {
	d.mistakes = append(d.mistakes, Mistake{d.file, max(line, 1), fmt.Sprintf(format, args...)})
}

// decode returns nil after a mistake of syntax, since what follows one cannot be read.
func (d *document) decode(text []byte) map[string]any {
	values := map[string]any{}
	err := toml.Unmarshal(text, &values)
	if err == nil {
		d.lines = findLines(text)
		return values
	}
	line := 1
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = syntax.Position()
	}
	lines := strings.Split(string(text), "\n")
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	d.report(line, "%s (%s)", syntaxCure(lines[min(line, len(lines))-1], cause), cause)
	return nil
}

func syntaxCure(line, cause string) string {
	line = strings.TrimSpace(line)
	_, value, hasValue := strings.Cut(line, "=")
	value = strings.TrimSpace(value)
	switch {
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		return "save the file as UTF-8"
	case strings.ContainsRune(line, '\r'):
		return "save the file with LF or CRLF line ends"
	case strings.ContainsAny(line, "“”‘’„"):
		return `write straight quotes, as in "text"`
	case strings.ContainsAny(line, "\u00a0\u200b\u202f\u3000\ufeff"):
		return "retype this line, which has an invisible character or a no-break space"
	case strings.Contains(cause, "already") && strings.HasPrefix(line, "["):
		return "write each site as [[site]] and each route as [[site.route]] below it, and name any other table once"
	case strings.Contains(cause, "already"):
		return "give each key once, and start another site or route with [[site]] or [[site.route]]"
	case strings.HasPrefix(line, "//") || strings.HasPrefix(line, ";"):
		return "start a comment with #"
	case strings.HasSuffix(line, ";") && hasValue:
		return "leave out the semicolon"
	case strings.Contains(value, `\`):
		return `put text that has backslashes in single quotes, as in 'C:\www'`
	case value != "" && !strings.ContainsAny(value, `"'`):
		return `put text in quotes, as in key = "text", and write true and false in lower case`
	case !hasValue && !strings.HasPrefix(line, "[") && !strings.HasPrefix(line, `"`):
		return `write key = "value", or start a comment with #`
	}
	return "check the quotes, commas and brackets on this line and the one above"
}

// findLines takes valid TOML. The decoder tells no positions, so this goes through the parser beneath it.
func findLines(text []byte) map[place]int {
	f := lineFinder{lines: map[place]int{}, tables: map[place]int{}}
	offset := 0
	for line := range bytes.Lines(text) {
		f.starts, offset = append(f.starts, offset), offset+len(line)
	}
	var parser unstable.Parser
	parser.Reset(text)
	for current := place(""); parser.NextExpression(); {
		switch node := parser.Expression(); node.Kind {
		case unstable.KeyValue:
			f.noteValue(f.noteKey(current, node), node.Value())
		case unstable.Table, unstable.ArrayTable:
			current = f.noteKey("", node)
		}
	}
	return f.lines
}

type lineFinder struct {
	starts []int // the offset of each line
	lines  map[place]int
	tables map[place]int // how many each array of tables has so far
}

func (f *lineFinder) note(at place, node *unstable.Node) {
	if _, seen := f.lines[at]; !seen && node.Raw.Length > 0 {
		f.lines[at], _ = slices.BinarySearch(f.starts, int(node.Raw.Offset)+1)
	}
}

// noteKey returns the place that a node's dotted key leads to.
func (f *lineFinder) noteKey(at place, node *unstable.Node) place {
	for parts := node.Key(); parts.Next(); {
		at = at.key(string(parts.Node().Data))
		f.note(at, parts.Node())
		if node.Kind == unstable.ArrayTable && parts.IsLast() {
			f.tables[at]++
		}
		if n := f.tables[at]; n > 0 {
			at = at.item(n - 1)
			f.note(at, parts.Node())
		}
	}
	return at
}

func (f *lineFinder) noteValue(at place, value *unstable.Node) {
	for i, children := 0, value.Children(); children.Next(); i++ {
		if child := children.Node(); value.Kind == unstable.InlineTable {
			f.noteValue(f.noteKey(at, child), child.Value())
		} else {
			f.note(at.item(i), child)
			f.noteValue(at.item(i), child)
		}
	}
}
