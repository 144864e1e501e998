//go:build !linux && !darwin && !freebsd

package static

import "io/fs"

// changeTime returns 0: here a file tells only the time that programs can set.
func changeTime(fs.FileInfo) int64 { return 0 }
