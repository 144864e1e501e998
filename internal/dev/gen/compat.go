package main

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

var (
	apiLine     = regexp.MustCompile(`(?m)^(\w+): (?:const|var|func|type) (\w+)`)
	goDirective = regexp.MustCompile(`(?m)^go \S+`)
	requirement = regexp.MustCompile(`(?m)^(?:require |\t)(\S+ v\S+)`)
)

// readAPI returns the package-level names of fasthttp's API, each as "package.Name".
func readAPI(tree fs.FS) (map[string]bool, error) {
	list, err := fs.ReadFile(tree, apiList)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, m := range apiLine.FindAllStringSubmatch(string(list), -1) {
		names[m[1]+"."+m[2]] = true
	}
	return names, nil
}

const compatGoMod = generatedMark + `// A program adopts this module with two replace lines. The second gives a meaning to the
// placeholder version of brisk below:
//
//	replace github.com/valyala/fasthttp => ` + module + `/compat VERSION
//	replace ` + module + ` => ` + module + ` VERSION
module github.com/valyala/fasthttp

%s

require (
%s
)

// This counts only for commands that are run in this folder.
replace ` + module + ` => ../
`

// compatModuleFiles derives the go.mod and go.sum of compat/ from the root's, so that they never drift apart.
func compatModuleFiles(tree fs.FS) (map[string][]byte, error) {
	mod, err := fs.ReadFile(tree, "go.mod")
	if err != nil {
		return nil, err
	}
	sum, err := fs.ReadFile(tree, "go.sum")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	lines := []string{"\t" + module + " v0.0.0"}
	for _, m := range requirement.FindAllStringSubmatch(string(mod), -1) {
		line := "\t" + m[1]
		if !strings.HasPrefix(m[1], "golang.org/x/sys ") { // tcplisten imports it
			line += " // indirect"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return map[string][]byte{
		"compat/go.mod": fmt.Appendf(nil, compatGoMod, goDirective.Find(mod), strings.Join(lines, "\n")),
		"compat/go.sum": sum,
	}, nil
}
