// Package prefork serves one address from several processes, under a master that keeps them running.
//
// The master starts the program again for each worker, so everything ahead of ListenAndServe runs in
// all of them. SIGTERM and SIGINT drain the workers, and SIGHUP replaces them with the binary that is
// then on disk. Workers that crash or freeze are replaced. Package shared gives them common state.
// [Prefork.Run] serves many addresses instead, and at SIGHUP gives the same workers new settings.
//
// The package may import the root package and those below it.
package prefork

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/preforkipc"
)

var (
	// ErrOverRecovery is returned when more than RecoverThreshold workers in a row have crashed at their start,
	// and no other is serving.
	ErrOverRecovery = errors.New("brisk: prefork workers keep crashing as they start")
	// ErrOnlyReuseportOnWindows is returned on Windows, where workers inherit no listener, unless Reuseport is set.
	ErrOnlyReuseportOnWindows = errors.New("brisk: prefork needs Reuseport on Windows")
	// ErrCommandProducerNilCmd is returned if CommandProducer gives neither a command nor an error.
	ErrCommandProducerNilCmd = errors.New("brisk: prefork's CommandProducer returned no command")
	// ErrCommandProducerNotStarted is returned if CommandProducer gives a command that it has not started.
	ErrCommandProducerNotStarted = errors.New("brisk: prefork's CommandProducer did not start its command")
)

// A Logger takes the master's and the workers' messages. A [brisk.Logger] is one.
type Logger interface {
	// Printf formats as log.Printf does. Several goroutines may call it at once.
	Printf(format string, args ...any)
}

// Prefork holds the settings of a master and its workers. Don't change them while it serves.
//
// The master calls its hooks and CommandProducer one at a time, and supervises nothing meanwhile.
type Prefork struct {
	// Logger defaults to the standard logger of package log.
	Logger Logger

	// ServeFunc serves a worker's listener for ListenAndServe. Whichever [brisk.Server] it uses is drained.
	// If systemd passes several sockets, it is called for each, concurrently.
	ServeFunc func(ln net.Listener) error
	// ServeTLSFunc does the same for ListenAndServeTLS.
	ServeTLSFunc func(ln net.Listener, certFile, keyFile string) error
	// ServeTLSEmbedFunc does the same for ListenAndServeTLSEmbed.
	ServeTLSEmbedFunc func(ln net.Listener, certData, keyData []byte) error

	// Network is "tcp4", which is the default, "tcp6" or "tcp".
	Network string
	// Reuseport lets other programs listen on the port too. Without it, a worker inherits its listener as descriptor 3.
	Reuseport bool

	// Workers is the number of worker processes. The default is the master's GOMAXPROCS,
	// which follows the cores that it may use and its container's CPU limit.
	Workers int
	// PinWorkers keeps each worker on one core. It is an error on any system but Linux.
	PinWorkers bool

	// RecoverThreshold is how many workers in a row may exit before they have been up for a second.
	// One more ends the service with ErrOverRecovery, unless it has started and another worker still serves:
	// then the master keeps trying. Exits of workers that had been up longer don't count.
	RecoverThreshold int
	// RecoverInterval is the least time from a worker's exit to its replacement.
	RecoverInterval time.Duration
	// ShutdownGracePeriod is how long a worker has to finish, once its handlers and streams have been
	// told to, before it is killed. The default is 5 seconds.
	ShutdownGracePeriod time.Duration
	// ReloadGracePeriod is how long, after a reload, an old worker's WebSockets, event streams and requests
	// run on before they are told to finish. The default is 5 minutes; but if only ShutdownGracePeriod
	// is set, that bounds the whole drain at a reload too.
	ReloadGracePeriod time.Duration

	// OnMasterDeath is called once in a worker whose master has died, after the worker has drained.
	// It may exit the process, which is otherwise ended within ShutdownGracePeriod.
	OnMasterDeath func()
	// OnChildSpawn is called in the master for every worker that it starts.
	// An error stops all workers, and is what ListenAndServe returns.
	OnChildSpawn func(pid int) error
	// OnMasterReady is called once, when the first workers have been started. They may not be serving
	// yet. An error stops them, and is what ListenAndServe returns.
	OnMasterReady func(childPIDs []int) error
	// OnChildRecover is called after OnChildSpawn for a worker that replaces one that exited or froze.
	OnChildRecover func(oldPID, newPID int)

	// CommandProducer starts a worker, in place of running this program again. The command must have
	// FASTHTTP_PREFORK_CHILD=1 in its environment and files as its first ExtraFiles. The master waits
	// for it and closes files. The environment should build on os.Environ() as it is during the call:
	// a worker needs that to report to the master and to use package shared.
	CommandProducer func(files []*os.File) (*exec.Cmd, error)

	timing timing // tests shorten it; zero means defaultTiming
}

// New returns a Prefork that serves with s and logs to its Logger.
// Its RecoverThreshold is half of GOMAXPROCS, and at least 1.
func New(s *brisk.Server) *Prefork {
	return &Prefork{
		Logger:            s.Logger,
		ServeFunc:         s.Serve,
		ServeTLSFunc:      s.ServeTLS,
		ServeTLSEmbedFunc: s.ServeTLSEmbed,
		Network:           defaultNetwork,
		RecoverThreshold:  max(1, runtime.GOMAXPROCS(0)/2),
	}
}

const defaultNetwork = "tcp4"

// IsChild reports whether this process is a worker: whether FASTHTTP_PREFORK_CHILD is 1.
func IsChild() bool { return preforkipc.IsChild() }

// Index returns this worker's number, from 0 up to one less than Workers. A replacement has the number
// of the worker that it replaces, so during a reload two have the same. Outside a worker, and in one
// that is not connected to its master (see CommandProducer), it returns -1.
func Index() int {
	if master, _ := preforkipc.Join(); master != nil {
		return master.Index
	}
	return -1
}

// ListenAndServe supervises workers in the master, and serves addr in a worker.
// In both it returns nil after SIGTERM or SIGINT, once the requests in flight are answered.
func (p *Prefork) ListenAndServe(addr string) error {
	if p.ServeFunc == nil && IsChild() {
		return missing("ServeFunc")
	}
	return p.run(addr, p.ServeFunc)
}

// ListenAndServeTLS is ListenAndServe for HTTPS. The key's file comes before the certificate's,
// unlike in [brisk.Server.ListenAndServeTLS], but the other order is recognised from their contents.
// Each worker reads the files as it starts, so a reload picks up new ones.
func (p *Prefork) ListenAndServeTLS(addr, certKey, certFile string) error {
	if p.ServeTLSFunc == nil && IsChild() {
		return missing("ServeTLSFunc")
	}
	return p.run(addr, func(ln net.Listener) error {
		if holdsKey(certFile) && !holdsKey(certKey) {
			return p.ServeTLSFunc(ln, certKey, certFile)
		}
		return p.ServeTLSFunc(ln, certFile, certKey)
	})
}

// ListenAndServeTLSEmbed is ListenAndServe for HTTPS, with the certificate and its key given as PEM.
func (p *Prefork) ListenAndServeTLSEmbed(addr string, certData, keyData []byte) error {
	if p.ServeTLSEmbedFunc == nil && IsChild() {
		return missing("ServeTLSEmbedFunc")
	}
	return p.run(addr, func(ln net.Listener) error { return p.ServeTLSEmbedFunc(ln, certData, keyData) })
}

func (p *Prefork) run(addr string, serve func(net.Listener) error) error {
	switch network := p.network(); {
	case network != "tcp" && network != "tcp4" && network != "tcp6":
		return fmt.Errorf("brisk: prefork's Network must be tcp, tcp4 or tcp6: %w", net.UnknownNetworkError(network))
	case runtime.GOOS == "windows" && !p.Reuseport:
		return ErrOnlyReuseportOnWindows
	}
	if err := p.check(); err != nil {
		return err
	}
	if IsChild() {
		return p.runWorker(addr, serve)
	}
	return p.runMaster(addr)
}

func (p *Prefork) check() error {
	switch {
	case p.PinWorkers && runtime.GOOS != "linux":
		return fmt.Errorf("brisk: prefork's PinWorkers needs Linux: %w", errors.ErrUnsupported)
	case p.Workers < 0:
		return fmt.Errorf("brisk: prefork's Workers is negative: %d", p.Workers)
	case p.ReloadGracePeriod < 0:
		return fmt.Errorf("brisk: prefork's ReloadGracePeriod is negative: %v", p.ReloadGracePeriod)
	}
	return nil
}

func (p *Prefork) network() string { return cmp.Or(p.Network, defaultNetwork) }

// address identifies what a call was asked to serve.
func (p *Prefork) address(addr string) string { return p.network() + " " + addr }

func (p *Prefork) logf(format string, args ...any) {
	logger := p.Logger
	if logger == nil {
		logger = log.Default()
	}
	logger.Printf("prefork: "+format, args...)
}

func missing(field string) error {
	return fmt.Errorf("brisk: prefork's %s is not set: set it, or use prefork.New", field)
}

// holdsKey leaves a file that can't be read for the serve function to report.
func holdsKey(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // a pipe can be read only once
	}
	data, _ := os.ReadFile(path)
	return bytes.Contains(data, []byte("PRIVATE KEY-----"))
}
