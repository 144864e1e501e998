package config

import (
	"fmt"
	"strings"
)

// A Mistake is one thing to change in a file.
type Mistake struct {
	File string
	Line int
	Text string
}

// Mistakes are all of a file's, in the order of its lines.
type Mistakes []Mistake

func (m Mistakes) Error() string {
	lines := make([]string, len(m))
	for i, one := range m {
		lines[i] = fmt.Sprintf("%s:%d: %s", one.File, one.Line, one.Text)
	}
	if len(m) == 1 {
		return lines[0]
	}
	return fmt.Sprintf("%d mistakes:\n%s", len(m), strings.Join(lines, "\n"))
}

// closest returns the word that text is most likely a misspelling of, or "".
func closest(text string, words []string) (best string) {
	text = strings.ReplaceAll(strings.ToLower(text), "-", "_")
	least := min(len(text)/3, 2) + 1
	for _, word := range words {
		if len(text) > len(word)+2 {
			continue
		}
		if d := editDistance(text, word); d < least {
			best, least = word, d
		}
	}
	return best
}

// editDistance counts the bytes that must be added, removed, replaced, or swapped with a neighbour.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
