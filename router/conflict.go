package router

// A relation says how the requests of two patterns differ. Zero means that they are the same.
type relation int

const (
	onlyFirst  relation = 1 << iota // some requests match only the first
	onlySecond                      // some requests match only the second
	disjoint                        // none matches both
)

// conflict returns why a request could not choose between p and q, which have one host, or "" if it always can.
func conflict(p, q *pattern) string {
	switch compareMethods(p.method, q.method) | comparePaths(p.segments, q.segments) {
	case 0:
		return "they match the same requests"
	case onlyFirst | onlySecond:
		return "some requests match both, and neither is more specific"
	}
	return ""
}

func compareMethods(a, b string) relation {
	switch {
	case a == b:
		return 0
	case a == "", a == "GET" && b == "HEAD":
		return onlyFirst
	case b == "", b == "GET" && a == "HEAD":
		return onlySecond
	}
	return disjoint
}

func comparePaths(as, bs []segment) (r relation) {
	for i := range min(len(as), len(bs)) {
		a, b := as[i], bs[i]
		if a.kind > b.kind {
			r |= onlyFirst
		} else if b.kind > a.kind {
			r |= onlySecond
		}
		if a.kind == anyRest || b.kind == anyRest {
			return r
		}
		if a.isEnd() != b.isEnd() || a.kind == literal && b.kind == literal && a.literal != b.literal {
			return disjoint
		}
	}
	if len(as) != len(bs) {
		return disjoint
	}
	return r
}

// isEnd reports whether s is {$}.
func (s segment) isEnd() bool { return s.kind == literal && s.literal == "" }
