package prefork

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/certs"
	"github.com/brisk/brisk/internal/preforkipc"
	"github.com/brisk/brisk/internal/shm"
)

// pipeWait is how long a CommandProducer's pipes may outlast their worker, whose children may hold them.
const pipeWait = time.Second

// A master implements system with real processes and sockets. Its fields belong to the supervisor's
// goroutine, apart from Prefork and sockets, which the workers' connections use too.
type master struct {
	*Prefork
	address  string
	sockets  *sockets
	path     string
	binaries map[int]*binary // by generation
	service  *serviceMaster  // nil unless it runs a Service, which has sockets of its own
}

func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	return signals
}

func (p *Prefork) size() int {
	if p.Workers == 0 {
		return defaultWorkers()
	}
	return p.Workers
}

func (p *Prefork) runMaster(addr string) error {
	signals, size := catchSignals(), p.size()
	defer signal.Stop(signals)

	sockets, err := p.openSockets(addr, size)
	if err != nil {
		return err
	}
	defer sockets.close()
	m := &master{Prefork: p, address: p.address(addr), sockets: sockets}
	return m.supervise(size, system{route: m.router(sockets.route), stopListening: sockets.close, signals: signals})
}

// supervise completes sys, of which the caller sets what has to do with sockets and signals.
func (m *master) supervise(size int, sys system) error {
	defer reapOrphans(m.intervals().heartbeat)()
	m.binaries = map[int]*binary{}
	defer m.closeBinaries(0)
	sys.start, sys.prepare, sys.keepOnly, sys.notify = m.start, m.prepare, m.keepOnly, m.notify
	return newSupervisor(m.Prefork, size, sys).run()
}

func (m *master) prepare(generation int) (err error) {
	if m.CommandProducer != nil {
		return nil
	}
	if m.path == "" {
		if m.path, err = programPath(); err != nil {
			return fmt.Errorf("brisk: prefork cannot find its program: %w", err)
		}
	}
	m.binaries[generation] = holdBinary(m.path, generation == 1)
	return nil
}

func (m *master) keepOnly(generation int) {
	m.closeBinaries(generation)
	shm.Owned.Settle(generation)
}

func (m *master) closeBinaries(except int) {
	for generation, b := range m.binaries {
		if generation != except {
			b.close()
			delete(m.binaries, generation)
		}
	}
}

func (m *master) router(route func(indexes []int) error) func([]int) {
	return func(indexes []int) {
		if err := route(indexes); err != nil {
			m.logf("some new connections will wait for a worker that is being replaced: %v", err)
		}
	}
}

func (m *master) notify(states ...serviceState) {
	if err := notifyServiceManager(states); err != nil {
		m.logf("cannot notify the service manager: %v", err)
	}
}

func (m *master) start(w *worker) (process, error) {
	t := m.intervals()
	config := preforkipc.WorkerConfig{
		Setup: preforkipc.Setup{
			Index: w.index, Address: m.address, Inherited: !m.Reuseport, ExtraListeners: len(m.sockets.extra),
			Heartbeat: t.heartbeat, Stop: t.stop,
		},
		OnMessage:     w.onMessage,
		ExtraListener: m.sockets.extraAt,
		Memory:        func(spec shm.Spec) (*os.File, error) { return m.memory(spec, w.generation) },
	}
	var files []*os.File
	switch {
	case m.service != nil:
		config.Setup.Inherited, config.Settings = false, m.service.settings
		config.Socket = func(address string) syscall.Conn { return m.service.socket(address, w.index) }
	case m.Reuseport:
		config.Listener = func() syscall.Conn { return m.sockets.of(w.index) }
	default:
		file, err := inheritable(m.sockets.of(w.index))
		if err != nil {
			return nil, fmt.Errorf("brisk: prefork cannot pass on its listener: %w", err)
		}
		defer file.Close()
		files = []*os.File{file}
	}
	ipc, err := preforkipc.Listen(config)
	if err != nil {
		return nil, err
	}
	if m.service != nil {
		m.service.add(ipc)
	}
	var cmd *exec.Cmd
	if m.CommandProducer != nil {
		cmd, err = m.produce(files, ipc.Endpoint())
	} else {
		cmd, err = execute(m.binaries[w.generation].name(), files, ipc.Endpoint())
	}
	if err != nil {
		ipc.Close()
		return nil, err
	}
	return &child{cmd, ipc, t.stop}, nil
}

func (m *master) memory(spec shm.Spec, generation int) (*os.File, error) {
	file, other, err := shm.Owned.File(spec, generation)
	if other != "" {
		m.logf("shared %s starts empty: a worker asks for the layout (%s), and the memory has (%s)", spec.Name, spec.Layout, other)
	}
	return file, err
}

func execute(path string, files []*os.File, endpoint string) (*exec.Cmd, error) {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(serviceVariables, name)
	})
	cmd := &exec.Cmd{
		Path:       path,
		Args:       os.Args,
		Env:        append(env, preforkipc.ChildVariable+"=1", preforkipc.EndpointVariable+"="+endpoint),
		Stdout:     os.Stdout,
		Stderr:     os.Stderr,
		ExtraFiles: files,
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("brisk: prefork cannot start a worker: %w", err)
	}
	return cmd, nil
}

// producing guards preforkipc.EndpointVariable in this process's environment, the only way to reach a CommandProducer's child.
var producing sync.Mutex

func (m *master) produce(files []*os.File, endpoint string) (*exec.Cmd, error) {
	producing.Lock()
	defer producing.Unlock()
	if err := os.Setenv(preforkipc.EndpointVariable, endpoint); err != nil {
		return nil, err
	}
	defer func() { _ = os.Unsetenv(preforkipc.EndpointVariable) }()

	cmd, err := m.CommandProducer(files)
	started := cmd != nil && cmd.Process != nil
	if started && cmd.WaitDelay == 0 && cmd.Cancel == nil { // with Cancel, another goroutine reads the field
		cmd.WaitDelay = pipeWait
	}
	switch {
	case err != nil:
		if started {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
		return nil, fmt.Errorf("brisk: prefork's CommandProducer failed: %w", err)
	case cmd == nil:
		return nil, ErrCommandProducerNilCmd
	case !started:
		return nil, ErrCommandProducerNotStarted
	}
	return cmd, nil
}

// A child is a real process. A signal fails only if it has ended, which wait reports.
type child struct {
	cmd  *exec.Cmd
	ipc  *preforkipc.Worker
	stop preforkipc.Limits
}

func (c *child) pid() int                                   { return c.cmd.Process.Pid }
func (c *child) requestDrain(limits preforkipc.Limits) bool { return c.ipc.Drain(limits) }
func (c *child) certificateFlaw() *certs.Flaw               { return c.ipc.CertificateFlaw() }
func (c *child) kill()                                      { _ = c.cmd.Process.Kill() }

func (c *child) terminate() {
	if c.cmd.Process.Signal(syscall.SIGTERM) != nil && !c.requestDrain(c.stop) { // Windows has no such signal
		c.kill()
	}
}

func (c *child) wait() string {
	defer c.ipc.Close()
	if err := c.cmd.Wait(); err != nil {
		return err.Error()
	}
	return "exit status 0"
}
