package fasthttp_test

import (
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/hook"
	"github.com/brisk/brisk/message"
	"github.com/valyala/fasthttp"
)

func TestAssigningToACopyReachesTheOwner(t *testing.T) {
	for name, variable := range map[string]*time.Time{"fasthttp": &fasthttp.CookieExpireDelete, "brisk": &brisk.CookieExpireDelete} {
		before, assigned := *variable, time.Unix(86400, 0)
		*variable = assigned
		if got := hook.Value(&message.CookieExpireDelete); !got.Equal(assigned) {
			t.Errorf("after an assignment through %s the owner sees %v, want %v", name, got, assigned)
		}
		*variable = before
	}
}

func TestTypesAndErrorsKeepTheirIdentity(t *testing.T) {
	args := fasthttp.AcquireArgs()
	defer brisk.ReleaseArgs(args)
	if _, err := args.GetUint("absent"); err != fasthttp.ErrNoArgValue || err != brisk.ErrNoArgValue {
		t.Errorf("GetUint = %v, want ErrNoArgValue under both import paths", err)
	}
}
