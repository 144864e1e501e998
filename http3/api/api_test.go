// Package api holds the listing of the module's exported API. It has only a test.
package api

import (
	"testing"

	"github.com/brisk/brisk/internal/dev/apitest"
)

func TestTheExportedAPIIsAsListed(t *testing.T) { apitest.Check(t, "..", "api.txt") }
