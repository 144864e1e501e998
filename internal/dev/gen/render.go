package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// A target is a package that re-exports names from others.
type target struct {
	name, dir string
	doc       string   // the package comment, if no hand-written file has it
	sources   []string // folders; where two declare a name, the first wins
	wants     func(name string) bool
}

// A renderer builds a target's generated file.
type renderer struct {
	target
	owner    map[string]*sourcePackage // where each re-exported name comes from
	spelling map[symbol]string         // the target's own names for other packages' types
	public   map[symbol]symbol         // the sources' aliases, by the type that they stand for
	imports  map[string]bool
	body     strings.Builder
	hooks    strings.Builder // the body of init
	carriers strings.Builder // see carriersComment
	errs     []error
}

// render returns the target's generated file, or nil if there is nothing to re-export.
func (t target) render(tree fs.FS) ([]byte, error) {
	r := &renderer{
		target: t, owner: map[string]*sourcePackage{}, imports: map[string]bool{},
		spelling: map[symbol]string{}, public: map[symbol]symbol{},
	}
	var files []*sourceFile
	for _, dir := range t.sources {
		pkg, err := parsePackage(tree, dir)
		if err != nil {
			return nil, err
		}
		r.claim(pkg)
		files = append(files, pkg.files...)
	}
	if len(r.owner) == 0 {
		return nil, nil
	}
	for _, f := range files {
		for _, decl := range f.Decls {
			switch d := decl.(type) {
			case *ast.FuncDecl:
				if d.Recv == nil && r.owner[d.Name.Name] == f.pkg {
					r.wrapper(f, d)
				}
			case *ast.GenDecl:
				r.group(f, d)
			}
		}
	}
	if err := errors.Join(r.errs...); err != nil {
		return nil, err
	}
	return format.Source(r.assemble())
}

// claim takes the package's names that the target wants and has not found yet, and notes its aliases.
func (r *renderer) claim(pkg *sourcePackage) {
	for name := range pkg.declares {
		if token.IsExported(name) && r.wants(name) && r.owner[name] == nil {
			r.owner[name] = pkg
			r.spelling[symbol{pkg.path, name}] = name
		}
	}
	for _, f := range pkg.files {
		ast.Inspect(f.File, func(node ast.Node) bool {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Assign.IsValid() && spec.Name.IsExported() {
				if aliased, ok := f.symbol(spec.Type); ok {
					r.public[aliased] = symbol{pkg.path, spec.Name.Name}
				}
			}
			_, isFunc := node.(*ast.FuncDecl)
			return !isFunc
		})
	}
}

// group re-exports a const, var or type declaration, keeping its grouping and comments.
func (r *renderer) group(f *sourceFile, d *ast.GenDecl) {
	var lines strings.Builder
	for _, spec := range d.Specs {
		for _, id := range declaredNames(spec) {
			if r.owner[id.Name] == f.pkg {
				lines.WriteString(r.copyOf(f, d.Tok, spec, id.Name))
			}
		}
	}
	switch {
	case lines.Len() == 0:
	case d.Lparen.IsValid():
		fmt.Fprintf(&r.body, "%s%s (\n%s)\n\n", comment(d.Doc), d.Tok, &lines)
	default:
		for line := range strings.Lines(lines.String()) {
			fmt.Fprintf(&r.body, "%s%s %s\n", comment(d.Doc), d.Tok, line)
		}
	}
}

// copyOf returns the line that declares name as a copy or an alias, with its comments.
func (r *renderer) copyOf(f *sourceFile, kind token.Token, spec ast.Spec, name string) string {
	original := r.qualified(symbol{f.pkg.path, name})
	var doc, remark *ast.CommentGroup
	switch s := spec.(type) {
	case *ast.ValueSpec:
		doc, remark = s.Doc, s.Comment
	case *ast.TypeSpec:
		doc, remark = s.Doc, s.Comment
		parameters, arguments := r.typeParameters(f, s.TypeParams)
		if _, isStruct := s.Type.(*ast.StructType); isStruct && s.TypeParams == nil {
			fmt.Fprintf(&r.carriers, "inline%s struct{ *%s }\n", name, name)
		}
		name, original = name+parameters, original+arguments
	}
	// Error values are compared, never assigned to.
	if kind == token.VAR && !strings.HasPrefix(name, "Err") {
		fmt.Fprintf(&r.hooks, "%s(&%s, &%s)\n", r.qualified(symbol{module + "/hook", "Register"}), original, name)
	}
	return fmt.Sprintf("%s%s = %s %s\n", comment(doc), name, original, strings.TrimSpace(comment(remark)))
}

// qualified spells a name with its package, and imports that.
func (r *renderer) qualified(s symbol) string {
	r.imports[s.path] = true
	return path.Base(s.path) + "." + s.name
}

const carriersComment = `// A program can inline a method of a package that it does not import only if a package that it does import
// has inlined that method. These types make the compiler do so here, for their promoted methods.
// Without them every small getter would be a call, and a loop over an iterator would allocate.
`

func (r *renderer) assemble() []byte {
	var standard, others string
	for _, p := range slices.Sorted(maps.Keys(r.imports)) {
		if strings.Contains(p, ".") {
			others += fmt.Sprintf("%q\n", p)
		} else {
			standard += fmt.Sprintf("%q\n", p)
		}
	}
	out := fmt.Appendf(nil, "%s%spackage %s\n\nimport (\n%s\n%s)\n\n%s", generatedMark, r.doc, r.name, standard, others, &r.body)
	if r.carriers.Len() > 0 {
		out = fmt.Appendf(out, "%stype (\n%s)\n\n", carriersComment, &r.carriers)
	}
	if r.hooks.Len() > 0 {
		out = fmt.Appendf(out, "// An assignment to one of these copies takes effect in the package that owns the variable.\nfunc init() {\n%s}\n", &r.hooks)
	}
	return out
}
