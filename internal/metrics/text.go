package metrics

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const textContentType = "text/plain; version=0.0.4; charset=utf-8"

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// appendText sorts samples, and appends them in Prometheus's text format.
func appendText(dst []byte, prefix string, samples []Sample) []byte {
	slices.SortFunc(samples, func(a, b Sample) int {
		return cmp.Or(strings.Compare(a.Family.Name, b.Family.Name), slices.Compare(a.Labels, b.Labels))
	})
	for i, s := range samples {
		name := prefix + s.Family.Name
		if i == 0 || samples[i-1].Family != s.Family {
			dst = fmt.Appendf(dst, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, s.Family.Help, s.Family.Type)
		}
		var labels []string
		for j, label := range s.Family.Labels {
			labels = append(labels, label+`="`+labelEscaper.Replace(s.Labels[j])+`"`)
		}
		if s.Family.Type != Histogram {
			dst = appendLine(dst, name, labels, s.Value)
			continue
		}
		for _, bound := range slices.Sorted(maps.Keys(s.Buckets)) {
			dst = appendLine(dst, name+"_bucket", append(labels, fmt.Sprintf(`le="%g"`, bound)), float64(s.Buckets[bound]))
		}
		dst = appendLine(dst, name+"_bucket", append(labels, `le="+Inf"`), float64(s.Count))
		dst = appendLine(dst, name+"_sum", labels, s.Value)
		dst = appendLine(dst, name+"_count", labels, float64(s.Count))
	}
	return dst
}

func appendLine(dst []byte, name string, labels []string, value float64) []byte {
	dst = append(dst, name...)
	if len(labels) > 0 {
		dst = fmt.Appendf(dst, "{%s}", strings.Join(labels, ","))
	}
	return append(strconv.AppendFloat(append(dst, ' '), value, 'f', -1, 64), '\n')
}
