package prefork

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestNoRequestFailsOver20Reloads(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		s := start(t, p)
		var load sync.WaitGroup
		var over atomic.Bool
		var answered atomic.Int64
		defer load.Wait()
		defer over.Store(true)
		for i := range 16 {
			load.Go(func() {
				for !over.Load() {
					c, err := s.dial()
					for err == nil && !c.closed && !over.Load() {
						_, err = c.get("/")
						answered.Add(1)
						time.Sleep(time.Duration(i) * time.Millisecond) // so that drains find connections in every phase
					}
					if err != nil {
						t.Errorf("a request failed: %v", err)
						return
					}
					c.Close()
				}
			})
		}
		for range 20 {
			s.reload()
		}
		s.await("worker returned <nil>", 20*s.Workers)
		if recovered := s.printed("recovered"); len(recovered) > 0 {
			t.Errorf("workers crashed: %v", recovered)
		}
		t.Logf("%d requests", answered.Load())
	})
}

func TestAnIdleConnectionGetsOneMoreAnswerAfterAReload(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		s := start(t, p)
		clients := s.connectToAll()
		s.reload()
		for pid, c := range clients {
			s.until("Connection: close", func() bool {
				if got, err := c.get("/"); got != pid || err != nil {
					t.Fatalf("got %q, %v", got, err)
				}
				return c.closed
			})
		}
	})
}

func TestAStopSignalLetsRequestsFinish(t *testing.T) {
	for name, c := range map[string]struct {
		serve, producer string
		signal          syscall.Signal
		toGroup         bool
	}{
		"SIGTERM":              {signal: syscall.SIGTERM},
		"SIGINT to the group":  {signal: syscall.SIGINT, toGroup: true},
		"only a TLS ServeFunc": {signal: syscall.SIGTERM, serve: "framework"},
		"a CommandProducer":    {signal: syscall.SIGTERM, producer: "linked"},
	} {
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(t *testing.T, p program) {
				p.Serve, p.Producer = c.serve, c.producer
				s := start(t, p)
				finish := s.holdRequests(20)
				if c.toGroup {
					check(syscall.Kill(-s.cmd.Process.Pid, c.signal))
				} else {
					s.signal(c.signal)
				}
				s.awaitRefusal()
				if early := s.printed("master returned"); len(early) > 0 {
					t.Errorf("the master returned with requests in flight: %v", early)
				}
				finish()
				s.awaitEnd()
				if len(s.printed("master returned <nil>")) != 1 || len(s.printed("worker returned <nil>")) < s.Workers || len(s.printed("orphaned")) > 0 {
					t.Error("not every process returned nil")
				}
			})
		})
	}
}

func TestKilledWorkersLoseOnlyTheirOwnConnections(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		p.Workers = 3
		s := start(t, p)
		for round := range 10 {
			clients := s.connectToAll()
			victim := slices.Sorted(maps.Keys(clients))[round%len(clients)]
			s.signalWorker(victim, syscall.SIGKILL)
			if _, err := clients[victim].get("/"); err == nil {
				t.Error("a killed worker answered")
			}
			for range 10 { // while it is being replaced
				s.get("/")
			}
			for pid, c := range clients {
				if got, err := c.get("/"); pid != victim && got != pid {
					t.Errorf("a connection to another worker gave %q, %v", got, err)
				}
			}
			s.await("recovered "+victim+" ", 1)
			if _, err := os.Stat("/proc/" + victim); err == nil {
				t.Errorf("%s is a zombie", victim)
			}
		}
	})
}

func TestWorkersDrainAndExitWhenTheMasterIsKilled(t *testing.T) {
	test := func(t *testing.T, p program) {
		p.ExitAtDeath = true
		s := start(t, p)
		finish := s.holdRequests(4)
		s.signal(syscall.SIGKILL)
		s.awaitRefusal()
		finish()
		s.awaitEnd()
		if calls := len(s.printed("orphaned")); calls != s.Workers {
			t.Errorf("OnMasterDeath was called %d times", calls)
		}
	}
	eachMode(t, test)
	t.Run("without a link", func(t *testing.T) { test(t, program{Producer: "unlinked"}) })
}

func TestAnOrphanEndsWhateverItsHandlersAndMainDo(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		p.NeverExit, p.Grace = true, 500*time.Millisecond
		s := start(t, p)
		c := must(s.dial())
		defer c.Close()
		fmt.Fprint(c, "GET /slow HTTP/1.1\r\nHost: test\r\n\r\n")
		s.await("handling", 1)
		s.signal(syscall.SIGKILL)
		s.awaitEnd()
	})
}

func TestTheMasterCanBePID1(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		s := prepare(t, p)
		attributes := s.cmd.SysProcAttr
		attributes.Cloneflags = syscall.CLONE_NEWPID | syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
		if err := s.launch(); err != nil {
			t.Skipf("PID namespaces are not allowed here: %v", err)
		}
		s.get("/orphan")
		s.reload()
		s.until("the old workers and the orphan to be reaped", func() bool { return childrenOf(s.cmd.Process.Pid) == s.Workers })
		finish := s.holdRequests(4)
		s.signal(syscall.SIGTERM)
		s.awaitRefusal()
		finish()
		s.awaitEnd()
		if len(s.printed("master returned <nil>")) != 1 || len(s.printed("orphaned")) > 0 {
			t.Error("the workers took PID 1 for their master's death, or it did not end well")
		}
	})
}

func childrenOf(pid int) (n int) {
	for _, entry := range must(os.ReadDir("/proc")) {
		status, _ := os.ReadFile("/proc/" + entry.Name() + "/status")
		if strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) && !strings.Contains(entry.Name(), "self") {
			n++
		}
	}
	return n
}

func TestAReloadRunsTheBinaryOnDiskUnlessItIsBad(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		s := start(t, p)
		s.deploy("exit 3")
		s.signal(syscall.SIGHUP)
		if reason := s.await("reload failed", 1)[0]; !strings.Contains(reason, "exit status 3") {
			t.Errorf("the log says %q", reason)
		}
		s.kill(s.get("/")) // its replacement must not come from the bad binary
		s.expect("/release", "")

		s.deployRelease("two")
		s.reload()
		s.await("worker returned", s.Workers)
		s.expect("/release", "two")
	})
}

func TestAFrozenWorkerIsReplacedAndABusyOneIsNot(t *testing.T) {
	t.Parallel()
	s := start(t, program{FrozenBeats: 30})
	clients := s.connectToAll()
	pids := slices.Collect(maps.Keys(clients))
	s.signalWorker(pids[0], syscall.SIGSTOP)
	if got, err := clients[pids[1]].get("/busy"); got != pids[1] {
		t.Errorf("the busy worker gave %q, %v", got, err)
	}
	s.await("recovered "+pids[0]+" ", 1)
	if got, err := clients[pids[1]].get("/"); got != pids[1] {
		t.Errorf("after being busy the worker gave %q, %v", got, err)
	}
}

func TestConnectionsSpreadEvenly(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		p.Workers = 4
		s := start(t, p)
		shares := map[string]int{}
		for range 1000 {
			shares[s.get("/index")]++
		}
		t.Log(shares)
		for index := range 4 {
			if share := shares[fmt.Sprint(index, " of GOMAXPROCS 1")]; share < 160 || share > 340 { // over six deviations
				t.Fatalf("the shares are %v", shares)
			}
		}
	})
}

// expectRouting routes group in each way in turn, and checks which of its sockets get connections.
func expectRouting(t *testing.T, group *sockets, cases ...routing) {
	accepted := make(chan int)
	for index, ln := range group.list {
		go func() {
			for c, err := ln.Accept(); err == nil; c, err = ln.Accept() {
				c.Close()
				accepted <- index
			}
		}()
	}
	for _, c := range cases {
		check(group.route(c.to))
		reached := map[int]bool{}
		for range 100 {
			conn := must(net.Dial("tcp", group.list[0].Addr().String()))
			fmt.Fprint(conn, "x")
			reached[<-accepted] = true
			conn.Close()
		}
		if got := slices.Sorted(maps.Keys(reached)); !slices.Equal(got, c.want) {
			t.Errorf("routing to %v reached %v", c.to, got)
		}
	}
}

type routing struct{ to, want []int }

func TestRoutingAvoidsASocketUntilItIsLifted(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		group := must((&Prefork{Reuseport: p.Reuseport}).openSockets("127.0.0.1:0", 3))
		defer group.close()
		expectRouting(t, group, routing{[]int{0, 2}, []int{0, 2}}, routing{[]int{1}, []int{1}}, routing{nil, []int{0, 1, 2}})
	})
}

func TestRoutingNeverPicksTheWrongSocketOfASharedPort(t *testing.T) {
	open := func(addr string) *sockets {
		group := must((&Prefork{Reuseport: true}).openSockets(addr, 3))
		t.Cleanup(group.close)
		return group
	}
	first := open("127.0.0.1:0")
	open(first.list[0].Addr().String()).close()
	expectRouting(t, first, routing{[]int{0}, []int{0}})

	first = open("127.0.0.1:0")
	second := open(first.list[0].Addr().String())
	first.close() // which puts the last socket in the first place
	expectRouting(t, second, routing{[]int{0}, []int{0, 1, 2}})
}

func TestWithoutReuseportThePortIsNotShared(t *testing.T) {
	first := must(new(Prefork).openSockets("127.0.0.1:0", 2))
	defer first.close()
	if err := new(Prefork).ListenAndServe(first.list[0].Addr().String()); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("a second master gave %v", err)
	}
}

func TestPinnedWorkersHaveACoreEach(t *testing.T) {
	t.Parallel()
	allowed := coresOfThreads()
	for _, c := range start(t, program{Pin: true, Workers: 3}).connectToAll() {
		index := int(must(c.get("/index"))[0] - '0')
		if got, want := must(c.get("/cores")), fmt.Sprint([]int{allowed[index%len(allowed)]}); got != want {
			t.Errorf("worker %d runs on %s, want %s", index, got, want)
		}
	}
}

func TestTLSEntryPointsServe(t *testing.T) {
	for _, serve := range []string{"key first", "certificate first", "embed"} {
		t.Run(serve, func(t *testing.T) {
			t.Parallel()
			start(t, program{Serve: serve, Workers: 1}).expect("/index", "0 of GOMAXPROCS 1")
		})
	}
}

func TestAnotherLibrarysServerCanBeReloaded(t *testing.T) {
	t.Parallel()
	s := start(t, program{Serve: "net/http", Workers: 1})
	old := s.get("/")
	s.reload()
	s.await("worker returned <nil>", 1)
	if s.get("/") == old {
		t.Error("the old worker still serves")
	}
}

func TestAProducerGetsTheListenerAndNothingElse(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		p.Producer, p.Workers = "linked", 1
		s := start(t, p)
		s.await(map[bool]string{false: "files 1", true: "files 0"}[p.Reuseport], 1)
		s.expect("/count", "1")
		s.reload()
		s.await("worker returned", 1)
		s.expect("/count", "2")
	})
}

func TestAChildThatBindsItsOwnSocketGetsEveryConnection(t *testing.T) {
	t.Parallel()
	// A socket that is bound and doesn't listen keeps the port for the test.
	fd := must(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0))
	defer syscall.Close(fd)
	check(syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	check(sharePort(fd))
	addr := fmt.Sprint("127.0.0.1:", must(syscall.Getsockname(fd)).(*syscall.SockaddrInet4).Port)
	s := start(t, program{Reuseport: true, Producer: "unlinked", Addr: addr})
	for i := 0; i < 30 && !t.Failed(); i++ {
		s.expect("/index", "-1 of GOMAXPROCS 1")
	}
}

func TestSystemdPassesItsSocketsAndHearsTheState(t *testing.T) {
	eachMode(t, func(t *testing.T, p program) {
		p.Activated = true
		s := prepare(t, p)
		var addrs []string
		for range 3 {
			ln := must(net.Listen("tcp4", "127.0.0.1:0"))
			defer ln.Close()
			file := must(inheritable(ln.(socket)))
			defer file.Close()
			addrs, s.cmd.ExtraFiles = append(addrs, ln.Addr().String()), append(s.cmd.ExtraFiles, file)
		}
		manager := must(net.ListenPacket("unixgram", "")) // the kernel chooses a name
		defer manager.Close()
		s.cmd.Env = append(s.cmd.Env, "LISTEN_FDS=3", "NOTIFY_SOCKET="+manager.LocalAddr().String())
		check(s.launch())
		hear := func(want string) {
			t.Helper()
			text := make([]byte, 100)
			manager.SetDeadline(time.Now().Add(patience))
			if n, _, err := manager.ReadFrom(text); !strings.HasPrefix(string(text), want) {
				t.Fatalf("heard %q, %v, want %q", text[:n], err, want)
			}
		}
		hear("READY=1")
		s.signal(syscall.SIGHUP)
		hear("RELOADING=1\nMONOTONIC_USEC=")
		hear("READY=1")
		s.await("worker returned <nil>", s.Workers)
		for _, s.addr = range addrs {
			s.get("/")
		}
		s.deploy("exit 3")
		s.signal(syscall.SIGHUP)
		hear("RELOADING=1")
		hear("READY=1\nSTATUS=Reload failed")
		s.signal(syscall.SIGTERM)
		hear("STOPPING=1")
	})
}

func TestActivatedSocketsAreChosenByPort(t *testing.T) {
	onePort, twoPorts := map[int][]int{80: {3, 4}}, map[int][]int{80: {3, 5}, 443: {4}}
	for _, c := range []struct {
		passed    map[int][]int
		addr      string
		someTaken bool
		want      []int
	}{
		{onePort, ":80", false, []int{3, 4}},
		{onePort, "localhost:8080", false, []int{3, 4}},
		{onePort, "localhost:8080", true, nil},
		{twoPorts, ":http", true, []int{3, 5}},
		{twoPorts, ":8080", false, nil},
		{twoPorts, ":0", false, []int{3, 4, 5}},
	} {
		if got := chooseActivated(c.passed, c.addr, c.someTaken); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestACrashWhileTheKeyIsBrokenCostsOneWorker(t *testing.T) {
	t.Parallel()
	s := start(t, program{Serve: "key first", Threshold: 1})
	clients := s.connectToAll()
	pids, key := slices.Collect(maps.Keys(clients)), must(os.ReadFile(s.Dir+"/key"))
	s.write("key", "half")
	s.signalWorker(pids[0], syscall.SIGKILL)
	s.await("the others go on serving", 2)
	s.await("cannot serve: cannot use the certificate and key", 1)
	s.expect("/", pids[1])
	s.write("key", string(key))
	s.connectToAll()
}

func TestAReloadKeepsTheGoodCertificate(t *testing.T) {
	t.Parallel()
	s := start(t, program{Serve: "key first", Workers: 1})
	s.reload() // after which the master has heard from the worker
	good := string(must(os.ReadFile(s.Dir + "/certificate")))
	s.write("certificate", good+good[:200])
	s.signal(syscall.SIGHUP)
	if reason := s.await("reload failed", 1)[0]; !strings.Contains(reason, "cut off") || !strings.Contains(reason, s.Dir) {
		t.Errorf("the log says %q", reason)
	}
	s.write("certificate", good)
	s.reload()
}

func TestErrorsAtTheStartLeaveNoProcess(t *testing.T) {
	type producer = func() (*exec.Cmd, error)
	var started []*exec.Cmd
	running := func(err error, command ...string) producer {
		return func() (*exec.Cmd, error) {
			cmd := exec.Command(command[0], command[1:]...)
			check(cmd.Start())
			started = append(started, cmd)
			return cmd, err
		}
	}
	for _, c := range []struct {
		second  producer
		onSpawn error
		want    error
	}{
		{second: func() (*exec.Cmd, error) { return nil, nil }, want: ErrCommandProducerNilCmd},
		{second: func() (*exec.Cmd, error) { return exec.Command("true"), nil }, want: ErrCommandProducerNotStarted},
		{second: running(errRefused, "sleep", "60"), want: errRefused},
		{onSpawn: errRefused, want: errRefused},
		{second: running(nil, "true"), want: ErrOverRecovery},
	} {
		started = nil
		p := &Prefork{Workers: 2, Logger: testLogger{t}, OnChildSpawn: func(int) error { return c.onSpawn }}
		p.timing = defaultTiming
		p.timing.stable = patience
		p.CommandProducer = func([]*os.File) (*exec.Cmd, error) {
			if len(started) == 0 {
				return running(nil, "sleep", "60")()
			}
			return c.second()
		}
		if err := p.ListenAndServe("127.0.0.1:0"); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
		for _, cmd := range started {
			if cmd.ProcessState == nil {
				t.Errorf("%v: %v was not reaped", c.want, cmd)
			}
		}
	}
}

type testLogger struct{ *testing.T }

func (l testLogger) Printf(format string, args ...any) { l.Logf(format, args...) }
