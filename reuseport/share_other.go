//go:build !(linux || freebsd || darwin || dragonfly || netbsd || openbsd || windows)

package reuseport

import "errors"

func share(uintptr) error { return errors.ErrUnsupported }
