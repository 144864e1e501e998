package router

import (
	"slices"

	"github.com/brisk/brisk/internal/msg"
)

// A node holds the routes whose paths start with the same segments.
type node struct {
	literals []edge
	wildcard *node
	here     *route // ends with the segment that leads here
	slash    *route // ends with one more slash
	rest     *route // takes whatever follows one more slash
}

// An edge is a literal segment, which is never empty.
type edge struct {
	first byte // of text, which most comparisons then need not load
	text  string
	to    *node
}

func (n *node) insert(rt *route) {
	for _, s := range rt.segments {
		switch {
		case s.kind == anyRest:
			n.rest = rt
			return
		case s.isEnd():
			n.slash = rt
			return
		}
		n = n.child(s)
	}
	n.here = rt
}

func (n *node) child(s segment) *node {
	if s.kind == anyOne {
		if n.wildcard == nil {
			n.wildcard = new(node)
		}
		return n.wildcard
	}
	i := slices.IndexFunc(n.literals, func(e edge) bool { return e.text == s.literal })
	if i < 0 {
		i, n.literals = len(n.literals), append(n.literals, edge{s.literal[0], s.literal, new(node)})
	}
	return n.literals[i].to
}

// match returns the route for path[at:], which is empty or starts with a slash, and adds its values
// to m. Routes do not conflict, so trying the narrower kinds of segment first finds the most specific.
// No node is visited twice.
func (n *node) match(path string, at int, m *msg.Route) *route {
	if at == len(path) {
		return n.here
	}
	at++
	if at == len(path) {
		if n.slash != nil {
			return n.slash
		}
	} else if rt := n.matchSegment(path, at, m); rt != nil {
		return rt
	}
	if n.rest != nil {
		m.Values = append(m.Values, msg.Span{Start: at, End: len(path)})
	}
	return n.rest
}

func (n *node) matchSegment(path string, at int, m *msg.Route) *route {
	first := path[at]
	for i := range n.literals {
		e := &n.literals[i]
		if e.first != first {
			continue
		}
		if end := at + len(e.text); (end == len(path) || end < len(path) && path[end] == '/') && path[at:end] == e.text {
			if rt := e.to.match(path, end, m); rt != nil {
				return rt
			}
			break
		}
	}
	if n.wildcard == nil {
		return nil
	}
	end := at
	for end < len(path) && path[end] != '/' {
		end++
	}
	m.Values = append(m.Values, msg.Span{Start: at, End: end})
	rt := n.wildcard.match(path, end, m)
	if rt == nil {
		m.Values = m.Values[:len(m.Values)-1]
	}
	return rt
}
