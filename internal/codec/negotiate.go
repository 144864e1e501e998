package codec

import (
	"strings"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// Weights are q-values in thousandths.
const (
	unlisted   = -1
	fullWeight = 1000
)

// Negotiate returns the offer that an Accept-Encoding value weighs highest, the earliest of equals
// (RFC 9110, 12.5.3). It returns Identity if no offer is acceptable or the peer weighs identity above all.
func Negotiate(acceptEncoding []byte, offers ...Coding) Coding {
	if len(acceptEncoding) == 0 {
		return Identity
	}
	weights := parseWeights(mem.String(acceptEncoding))
	best, bestWeight := Identity, 0
	for _, c := range offers {
		if weights[c] > bestWeight {
			best, bestWeight = c, weights[c]
		}
	}
	if weights[Identity] > bestWeight {
		return Identity
	}
	return best
}

func parseWeights(list string) [Count]int {
	weights := [Count]int{unlisted, unlisted, unlisted, unlisted, unlisted}
	others := unlisted
	for len(list) > 0 {
		var element string
		element, list = cut(list, ',')
		token, params := cut(element, ';')
		slot := &others
		if c, ok := Parse(token); ok {
			slot = &weights[c]
		} else if token != "*" {
			continue
		}
		// Of two weights for one coding the lower holds, so that a refusal is never overlooked.
		if w := parseWeight(params); *slot == unlisted || w < *slot {
			*slot = w
		}
	}
	for c, w := range weights {
		if w == unlisted {
			weights[c] = others
		}
	}
	return weights
}

// parseWeight finds q among params. A q that can't be read counts as a refusal.
func parseWeight(params string) int {
	for len(params) > 0 {
		var param string
		param, params = cut(params, ';')
		if name, value := cut(param, '='); fields.EqualFold(name, "q") {
			return parseQValue(value)
		}
	}
	return fullWeight
}

func parseQValue(q string) int {
	whole, fraction := cut(q, '.')
	weight := 0
	if whole == "1" {
		weight = fullWeight
	} else if len(whole) > 0 && whole != "0" {
		return 0
	}
	unit := fullWeight
	for _, digit := range fraction {
		if digit < '0' || digit > '9' {
			return 0
		}
		unit /= 10
		weight += int(digit-'0') * unit
	}
	return min(weight, fullWeight)
}

// cut splits s around the first sep and trims the blanks around both parts.
func cut(s string, sep byte) (before, after string) {
	i := strings.IndexByte(s, sep)
	if i < 0 {
		return fields.TrimSpace(s), ""
	}
	return fields.TrimSpace(s[:i]), fields.TrimSpace(s[i+1:])
}
