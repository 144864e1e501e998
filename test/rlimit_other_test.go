//go:build !linux

package test

import "testing"

func needDescriptors(t *testing.T, _ uint64) { t.Skip("counts on Linux's limits") }
