//go:build unix

package static

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestANamedPipeIsRefusedWithoutWaiting(t *testing.T) {
	root := t.TempDir()
	must(t, syscall.Mkfifo(filepath.Join(root, "pipe"), 0o600))
	wantError(t, get(t, start(t, Config{Root: root}), "/pipe"), errIrregular)
}
