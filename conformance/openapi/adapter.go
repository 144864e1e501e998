//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/brisk/brisk/conformance/isolate"
)

// Huma tests its adapters from one table. These edits put humabrisk there in place of the others, and change no assertion.
var adapterEdits = []struct{ pattern, replacement string }{
	{`(?m)^\t"github.com/(danielgtaylor/huma/v2/adapters|gin-gonic|go-chi|gofiber|gorilla|julienschmidt|labstack|uptrace)/.*\n`, ""},
	{`import \(`, `import ("github.com/brisk/brisk/contrib/humabrisk"; "github.com/brisk/brisk/router"`},
	{`(?s)\{"chi", func.*\n\t\} \{`, `{"brisk", func() huma.API {
		return wrap(humabrisk.New(router.New(), config()), false, func(ctx huma.Context) { humabrisk.Unwrap(ctx) })
	}}} {`},
}

// runAdapterTest compiles the test of the Huma that contrib requires as a package of contrib, by an overlay, and runs it.
func runAdapterTest(cache string) error {
	contrib, err := filepath.Abs("../contrib")
	if err != nil {
		return err
	}
	source, err := adapterTestSource(contrib)
	if err != nil {
		return err
	}
	at := func(name string) string { return filepath.Join(cache, name) }
	overlay, err1 := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(contrib, "adapters", "huma_test.go"): at("huma_test.txt")}})
	mod, err2 := os.ReadFile(filepath.Join(contrib, "go.mod")) // the copy may gain what the test imports
	sums, err3 := os.ReadFile(filepath.Join(contrib, "go.sum"))
	err = errors.Join(err1, err2, err3)
	for name, content := range map[string][]byte{"huma_test.txt": source, "overlay.json": overlay, "contrib.mod": mod, "contrib.sum": sums} {
		err = errors.Join(err, os.WriteFile(at(name), content, 0o644))
	}
	if err != nil {
		return err
	}
	if err := show(exec.Command("go", "test", "-C", contrib, "-c", "-vet=off", "-o", at("adapters.test"),
		"-mod=mod", "-modfile", at("contrib.mod"), "-overlay", at("overlay.json"), "./adapters")); err != nil {
		return err
	}
	output, err := isolate.Command(at("adapters.test"), "-test.v").CombinedOutput()
	if err != nil || !regexp.MustCompile(`--- PASS: TestAdapters/brisk`).Match(output) {
		return fmt.Errorf("the adapter test of Huma did not pass: %v\n%s", err, output)
	}
	fmt.Println("Huma's adapter test passes")
	return nil
}

func adapterTestSource(contrib string) ([]byte, error) {
	description, err := exec.Command("go", "mod", "download", "-C", contrib, "-json", "github.com/danielgtaylor/huma/v2").Output()
	var module struct{ Dir string }
	if err := errors.Join(err, json.Unmarshal(description, &module)); err != nil {
		return nil, fmt.Errorf("cannot download Huma: %w\n%s", err, description)
	}
	source, err := os.ReadFile(filepath.Join(module.Dir, "adapters", "adapters_test.go"))
	if err != nil {
		return nil, err
	}
	for _, edit := range adapterEdits {
		pattern := regexp.MustCompile(edit.pattern)
		if !pattern.Match(source) {
			return nil, fmt.Errorf("the adapter test of Huma has changed: nothing matches %s", pattern)
		}
		source = pattern.ReplaceAllLiteral(source, []byte(edit.replacement))
	}
	return source, nil
}
