package main

import (
	"bytes"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"path"
	"strings"
)

// A sourcePackage is the hand-written part of one of the module's packages.
type sourcePackage struct {
	name, path string
	files      []*sourceFile
	declares   map[string]bool // package-level names
}

// A sourceFile keeps its text, from which comments and types are copied.
type sourceFile struct {
	*ast.File
	pkg      *sourcePackage
	filename string
	text     []byte
	imports  map[string]string // paths by the name that the file knows them under
}

// parsePackage reads the package in dir as a Linux build sees it, whatever the host.
// A folder that doesn't exist gives a package without files.
func parsePackage(tree fs.FS, dir string) (*sourcePackage, error) {
	pkg := &sourcePackage{path: path.Join(module, dir), declares: map[string]bool{}}
	names, err := fs.Glob(tree, path.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	linux := build.Context{
		GOOS: "linux", GOARCH: "amd64", Compiler: "gc", ReleaseTags: build.Default.ReleaseTags,
		JoinPath: path.Join,
		OpenFile: func(name string) (io.ReadCloser, error) { return tree.Open(name) },
	}
	for _, name := range names {
		if base := path.Base(name); base == generatedFile || strings.HasSuffix(base, "_test.go") {
			continue
		}
		match, err := linux.MatchFile(dir, path.Base(name))
		if err == nil && match {
			err = pkg.parseFile(tree, name)
		}
		if err != nil {
			return nil, err
		}
	}
	return pkg, nil
}

func (pkg *sourcePackage) parseFile(tree fs.FS, name string) error {
	text, err := fs.ReadFile(tree, name)
	if err != nil {
		return err
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	syntax, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	f := &sourceFile{File: syntax, pkg: pkg, filename: name, text: text, imports: map[string]string{}}
	for _, spec := range syntax.Imports {
		importPath := strings.Trim(spec.Path.Value, `"`)
		if spec.Name != nil {
			f.imports[spec.Name.Name] = importPath
		} else {
			f.imports[path.Base(importPath)] = importPath
		}
	}
	for _, decl := range syntax.Decls {
		for _, id := range declaredNames(decl) {
			pkg.declares[id.Name] = true
		}
	}
	pkg.name, pkg.files = syntax.Name.Name, append(pkg.files, f)
	return nil
}

// declaredNames lists the package-level names that a declaration, or one part of a grouped one, introduces.
func declaredNames(node ast.Node) (names []*ast.Ident) {
	switch n := node.(type) {
	case *ast.FuncDecl:
		if n.Recv == nil {
			names = append(names, n.Name)
		}
	case *ast.GenDecl:
		for _, spec := range n.Specs {
			names = append(names, declaredNames(spec)...)
		}
	case *ast.TypeSpec:
		names = append(names, n.Name)
	case *ast.ValueSpec:
		names = n.Names
	}
	return names
}

func (f *sourceFile) between(from, to token.Pos) string {
	return string(f.text[from-f.FileStart : to-f.FileStart])
}

// comment returns the comment's lines without compiler and linter directives, each ending in a newline.
func comment(group *ast.CommentGroup) string {
	var b strings.Builder
	for line := range strings.Lines(group.Text()) {
		if line[0] != '\t' && line[0] != '\n' {
			line = " " + line
		}
		b.WriteString("//" + line)
	}
	return b.String()
}

// A symbol is a package-level name in some package.
type symbol struct{ path, name string }

// symbol resolves a plain or qualified name. It reports false for any other node.
func (f *sourceFile) symbol(node ast.Node) (symbol, bool) {
	switch n := node.(type) {
	case *ast.Ident:
		return symbol{f.pkg.path, n.Name}, f.pkg.declares[n.Name]
	case *ast.SelectorExpr:
		if x, ok := n.X.(*ast.Ident); ok {
			return symbol{f.imports[x.Name], n.Sel.Name}, true
		}
	}
	return symbol{}, false
}
