//go:build unix

package input

import "golang.org/x/sys/unix"

func mayWrite(name string) error { return unix.Access(name, unix.W_OK) }
