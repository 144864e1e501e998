package prefork

// A serviceState is a line of systemd's notification protocol.
type serviceState string

const (
	serviceReady     serviceState = "READY=1"
	serviceReloading serviceState = "RELOADING=1"
	serviceStopping  serviceState = "STOPPING=1"
)

// serviceVariables are meant for the master alone.
var serviceVariables = []string{"LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES", "NOTIFY_SOCKET"}
