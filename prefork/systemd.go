package prefork

import (
	"fmt"
	"strings"
)

// A serviceState is a line of systemd's notification protocol.
type serviceState string

const (
	serviceReady     serviceState = "READY=1"
	serviceReloading serviceState = "RELOADING=1"
	serviceStopping  serviceState = "STOPPING=1"
)

// notify sends states to the service manager, with the current status.
func (s *supervisor) notify(states ...serviceState) {
	s.status = s.currentStatus()
	s.system.notify(append(states, s.status)...)
}

// currentStatus returns the text that systemctl status shows. The protocol has no state for a
// reload that failed: the service must say READY=1 all the same, so only this text can tell.
func (s *supervisor) currentStatus() serviceState {
	text := "Serving"
	switch {
	case s.stopping:
		text = "Stopping"
	case s.reload.underWay():
		text = "Reloading"
	case s.failedStarts > s.settings.RecoverThreshold:
		text = "Serving with too few workers: replacements fail to start, and the log says why"
	case s.reload.failure != "":
		text = "Reload failed, and the old workers go on serving: " + s.reload.failure
	}
	return serviceState(fmt.Sprintf("STATUS=%.500s", strings.ReplaceAll(text, "\n", " ")))
}

// serviceVariables are meant for the master alone.
var serviceVariables = []string{"LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES", "NOTIFY_SOCKET"}
