package jsonbody

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

var errUnknownField = errors.New("unknown field")

// A locator finds the value that could not be decoded, in one walk over well-formed JSON and its Go
// type. encoding/json names no index or key, and no place at all for the error of a type's own method.
type locator struct {
	Binder
	body    []byte
	tokens  *json.Decoder
	path    []string // left at the fault when a method fails
	members map[reflect.Type][]member
}

// locate returns the first fault in body and its place, or a nil error if it finds none.
func (b Binder) locate(body []byte, t reflect.Type) (field string, err error) {
	l := locator{Binder: b, body: body, tokens: b.decoder(body), members: map[reflect.Type][]member{}}
	err = l.value(t)
	return strings.TrimPrefix(strings.Join(l.path, ""), "."), err
}

func (l *locator) value(t reflect.Type) error {
	for t.Kind() == reflect.Pointer && l.next() != 'n' {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case decodesItself(t):
	case l.next() == '{' && (kind == reflect.Struct || kind == reflect.Map):
		return l.each(func(int) error { return l.member(t) })
	case l.next() == '[' && (kind == reflect.Slice || kind == reflect.Array):
		return l.each(func(i int) error {
			l.path = append(l.path, "["+strconv.Itoa(i)+"]")
			return l.value(t.Elem())
		})
	}
	return l.tokens.Decode(reflect.New(t).Interface())
}

// next returns the first byte of the coming value.
func (l *locator) next() byte {
	return bytes.TrimLeft(l.body[l.tokens.InputOffset():], whitespace+":,")[0]
}

// each calls visit, which adds a step to the path, for each part of an object or array.
func (l *locator) each(visit func(i int) error) error {
	_, err := l.tokens.Token()
	for i := 0; err == nil && l.tokens.More(); i++ {
		if err = visit(i); err == nil {
			l.path = l.path[:len(l.path)-1]
		}
	}
	if err == nil {
		_, err = l.tokens.Token()
	}
	return err
}

func (l *locator) member(of reflect.Type) error {
	token, err := l.tokens.Token()
	if err != nil {
		return err
	}
	name, _ := token.(string)
	l.path = append(l.path, "."+name)
	if of.Kind() == reflect.Map {
		return l.value(of.Elem())
	}
	if l.members[of] == nil {
		l.members[of] = membersOf(of)
	}
	members := l.members[of]
	i := slices.IndexFunc(members, func(m member) bool { return m.name == name })
	if i < 0 {
		i = slices.IndexFunc(members, func(m member) bool { return strings.EqualFold(m.name, name) })
	}
	switch {
	case i < 0 && !l.AllowUnknownFields:
		return errUnknownField
	case i < 0:
		return l.tokens.Decode(new(json.RawMessage))
	case members[i].quoted:
		return l.quoted(members[i].Type)
	}
	return l.value(members[i].Type)
}

// quoted consumes the value of a field with the option "string", which only a struct can ask for.
func (l *locator) quoted(t reflect.Type) error {
	var raw json.RawMessage
	if err := l.tokens.Decode(&raw); err != nil {
		return err
	}
	holder := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "V", Type: t, Tag: `json:",string"`}}))
	if json.Unmarshal(slices.Concat([]byte(`{"V":`), raw, []byte("}")), holder.Interface()) != nil {
		return &Error{Message: "must be a string that holds " + describe(t)}
	}
	return nil
}

func decodesItself(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[json.Unmarshaler]()) || p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// A member is a field of a struct as JSON sees it.
type member struct {
	reflect.Type
	name   string
	quoted bool
}

// membersOf lists the fields of t, and then those of the structs embedded in it, the shallowest first.
func membersOf(t reflect.Type) (members []member) {
	structs := []reflect.Type{t}
	for i := 0; i < len(structs); i++ {
		for f := range structs[i].Fields() {
			tag, inner := f.Tag.Get("json"), f.Type
			name, options, _ := strings.Cut(tag, ",")
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			embedded := f.Anonymous && inner.Kind() == reflect.Struct
			switch {
			case embedded && name == "":
				if !slices.Contains(structs, inner) {
					structs = append(structs, inner)
				}
			case tag != "-" && (embedded || f.IsExported()):
				members = append(members, member{f.Type, cmp.Or(name, f.Name), slices.Contains(strings.Split(options, ","), "string")})
			}
		}
	}
	return members
}
