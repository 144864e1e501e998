package static

import (
	"io/fs"
	"syscall"
)

// changeTime returns when the file was last changed in any way, which no program can set, or 0.
func changeTime(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctim.Nano()
	}
	return 0
}
