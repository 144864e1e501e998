package apitest

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// describe returns a line for each exported name, field and method, in order. Parameters have no names in it.
func describe(packages []*types.Package) (lines []string) {
	for _, pkg := range packages {
		l := &lister{pkg: pkg, reached: map[*types.TypeName]bool{}}
		for _, name := range pkg.Scope().Names() {
			if obj := pkg.Scope().Lookup(name); obj.Exported() {
				l.object(obj)
			}
		}
		lines = append(lines, l.lines...)
	}
	slices.Sort(lines)
	return lines
}

// A lister describes one package.
type lister struct {
	pkg     *types.Package
	lines   []string
	reached map[*types.TypeName]bool // the hidden types that have been described
}

func (l *lister) add(format string, args ...any) {
	l.lines = append(l.lines, l.pkg.Name()+": "+fmt.Sprintf(format, args...))
}

func (l *lister) object(obj types.Object) {
	switch obj := obj.(type) {
	case *types.Const:
		l.add("const %s %s = %s", obj.Name(), l.spell(obj.Type()), obj.Val().ExactString())
	case *types.Var:
		l.add("var %s %s", obj.Name(), l.spell(obj.Type()))
	case *types.Func:
		l.add("func %s%s", obj.Name(), l.signature(obj.Signature()))
	case *types.TypeName:
		if alias, ok := obj.Type().(*types.Alias); ok {
			l.add("type %s = %s", obj.Name(), l.spell(alias.Rhs()))
		} else {
			l.namedType(obj.Name(), obj.Type())
		}
	}
}

func (l *lister) namedType(name string, t types.Type) {
	receiver := types.Type(types.NewPointer(t))
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		l.add("type %s struct", name)
		l.fields(name, underlying)
	case *types.Interface:
		l.add("type %s interface", name)
		receiver = t
	default:
		l.add("type %s %s", name, l.spell(underlying))
	}
	for selection := range types.NewMethodSet(receiver).Methods() {
		if method := selection.Obj().(*types.Func); method.Exported() {
			l.add("method %s.%s%s", name, method.Name(), l.signature(method.Signature()))
		}
	}
}

// fields includes those that an embedded struct with no exported name promotes.
func (l *lister) fields(owner string, s *types.Struct) {
	for field := range s.Fields() {
		if field.Exported() {
			l.add("field %s.%s %s", owner, field.Name(), l.spell(field.Type()))
		} else if inner, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			l.fields(owner, inner)
		}
	}
}

// spell returns the text of t. If that is a hidden type, or points to one, its members are described too.
func (l *lister) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Signature:
		return "func" + l.signature(t)
	case *types.Pointer:
		return "*" + l.spell(t.Elem())
	}
	text := types.TypeString(t, func(pkg *types.Package) string {
		if pkg == l.pkg {
			return ""
		}
		return pkg.Name()
	})
	if named, ok := t.(*types.Named); ok && isHidden(named.Obj()) && !l.reached[named.Obj()] {
		l.reached[named.Obj()] = true
		l.namedType(text, named)
	}
	return text
}

// isHidden reports whether no other module can name a type, though it may be given a value of it.
func isHidden(name *types.TypeName) bool {
	return name.Pkg() != nil && (!name.Exported() || isInternal(name.Pkg().Path()))
}

func (l *lister) signature(sig *types.Signature) string {
	params, results := l.spellAll(sig.Params()), l.spellAll(sig.Results())
	if last := len(params) - 1; sig.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	}
	return text + " (" + strings.Join(results, ", ") + ")"
}

func (l *lister) spellAll(vars *types.Tuple) (texts []string) {
	for v := range vars.Variables() {
		texts = append(texts, l.spell(v.Type()))
	}
	return texts
}
