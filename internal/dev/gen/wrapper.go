package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"
)

// wrapper re-exports a function as a single call, which the compiler inlines.
func (r *renderer) wrapper(f *sourceFile, d *ast.FuncDecl) {
	typeParameters, typeArguments := r.typeParameters(f, d.Type.TypeParams)
	parameters, arguments := r.parameters(f, d.Type.Params)
	call := r.qualified(symbol{f.pkg.path, d.Name.Name}) + typeArguments + "(" + arguments + ")"
	var results string
	if d.Type.Results != nil {
		results, call = r.respell(f, d.Type.Results), "return "+call
	}
	fmt.Fprintf(&r.body, "%sfunc %s%s(%s) %s { %s }\n\n", comment(d.Doc), d.Name, typeParameters, parameters, results, call)
}

func (r *renderer) typeParameters(f *sourceFile, list *ast.FieldList) (declared, passed string) {
	if list == nil {
		return "", ""
	}
	declared, passed = r.parameters(f, list)
	return "[" + declared + "]", "[" + passed + "]"
}

// parameters returns a parameter list, and the arguments that pass it on.
// It renames the parameters that have no name or would hide the package that is called.
func (r *renderer) parameters(f *sourceFile, list *ast.FieldList) (declared, passed string) {
	var fields, arguments []string
	for _, field := range list.List {
		first := len(arguments)
		for i := range max(1, len(field.Names)) {
			name := fmt.Sprint("arg", len(arguments)+1)
			if field.Names != nil && field.Names[i].Name != "_" && field.Names[i].Name != f.pkg.name {
				name = field.Names[i].Name
			}
			arguments = append(arguments, name)
		}
		fields = append(fields, strings.Join(arguments[first:], ", ")+" "+r.respell(f, field.Type))
		if _, variadic := field.Type.(*ast.Ellipsis); variadic {
			arguments[first] += "..."
		}
	}
	return strings.Join(fields, ", "), strings.Join(arguments, ", ")
}

// respell returns the source of a type or a result list, with each name in it as the target must write it.
func (r *renderer) respell(f *sourceFile, node ast.Node) string {
	var b strings.Builder
	copied := node.Pos()
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		if field, ok := n.(*ast.Field); ok {
			ast.Inspect(field.Type, visit)
			return false
		}
		s, ok := f.symbol(n)
		if ok {
			b.WriteString(f.between(copied, n.Pos()) + r.typeName(f, s))
			copied = n.End()
		}
		return !ok
	}
	ast.Inspect(node, visit)
	return b.String() + f.between(copied, node.End())
}

// typeName prefers the target's own name for a type, then a public one.
func (r *renderer) typeName(f *sourceFile, s symbol) string {
	if name, ok := r.spelling[s]; ok {
		return name
	}
	if token.IsExported(s.name) && !strings.Contains(s.path, "/internal/") {
		return r.qualified(s)
	}
	if alias, ok := r.public[s]; ok {
		return r.typeName(f, alias)
	}
	r.errs = append(r.errs, fmt.Errorf("%s: an exported signature names %s.%s, which other modules cannot: export it, or an alias of it",
		f.filename, s.path, s.name))
	return s.name
}
