package router

import (
	"slices"

	"github.com/brisk/brisk/internal/msgstate"
)

// fewLiterals is how many literal segments are searched faster in a list than in a map.
const fewLiterals = 32

// A node holds the routes whose paths start with the same segments.
type node struct {
	literals []edge
	byText   map[string]*node // the same, once they are more than fewLiterals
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
	if next := n.after(s.literal); next != nil {
		return next
	}
	next := new(node)
	if n.literals = append(n.literals, edge{s.literal[0], s.literal, next}); len(n.literals) > fewLiterals {
		if n.byText == nil {
			n.byText = map[string]*node{}
		}
		for _, e := range n.literals[len(n.byText):] {
			n.byText[e.text] = e.to
		}
	}
	return next
}

// after returns the node that a literal segment leads to, or nil.
func (n *node) after(text string) *node {
	if n.byText != nil {
		return n.byText[text]
	}
	if i := slices.IndexFunc(n.literals, func(e edge) bool { return e.text == text }); i >= 0 {
		return n.literals[i].to
	}
	return nil
}

// visitNear calls visit with each route that may share a request with segments, and with few others. n may be nil.
func (n *node) visitNear(segments []segment, visit func(*route)) {
	if n == nil {
		return
	}
	for _, rt := range [...]*route{n.here, n.slash, n.rest} {
		if rt != nil {
			visit(rt)
		}
	}
	if len(segments) == 0 {
		return
	}
	s := segments[0]
	if s.kind != anyRest {
		segments = segments[1:]
	}
	if s.kind == literal {
		n.after(s.literal).visitNear(segments, visit)
	} else {
		for _, e := range n.literals {
			e.to.visitNear(segments, visit)
		}
	}
	n.wildcard.visitNear(segments, visit)
}

// match returns the route for path[at:], which is empty or starts with a slash, and adds its values
// to m. Routes do not conflict, so trying the narrower kinds of segment first finds the most specific.
// No node is visited twice.
func (n *node) match(path string, at int, m *msgstate.Route) *route {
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
		m.Values = append(m.Values, msgstate.Span{Start: at, End: len(path)})
	}
	return n.rest
}

func (n *node) matchSegment(path string, at int, m *msgstate.Route) *route {
	first, list := path[at], n.literals
	if len(list) > fewLiterals {
		end := segmentEnd(path, at)
		if next := n.byText[path[at:end]]; next != nil {
			if rt := next.match(path, end, m); rt != nil {
				return rt
			}
		}
		list = nil
	}
	for i := range list {
		e := &list[i]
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
	end := segmentEnd(path, at)
	m.Values = append(m.Values, msgstate.Span{Start: at, End: end})
	rt := n.wildcard.match(path, end, m)
	if rt == nil {
		m.Values = m.Values[:len(m.Values)-1]
	}
	return rt
}

func segmentEnd(path string, at int) int {
	for at < len(path) && path[at] != '/' {
		at++
	}
	return at
}
