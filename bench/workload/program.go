//go:build linux

package workload

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"syscall"
)

// Flags is the command line of a program. It is kept apart from that of the driver, which imports this package too.
var Flags = flag.NewFlagSet(os.Args[0], flag.ExitOnError)

// The flags that the driver passes to a program.
var (
	Addr      = Flags.String("addr", "127.0.0.1:8080", "the address to listen on")
	Dir       = Flags.String("dir", ".", "the folder of files to serve")
	Transport = Flags.String("transport", "tcp", "tcp, wrapped, tls, tlslisten or memory")

	profile = Flags.String("cpuprofile", "", "write a CPU profile to this file, up to SIGTERM or the program's end")
)

// Main parses the flags and calls run, under the CPU profiler if that is asked for.
func Main(run func() error) {
	check(Flags.Parse(os.Args[1:]))
	if *profile != "" {
		file, err := os.Create(profileName())
		check(err)
		check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
		terminated := make(chan os.Signal, 1)
		signal.Notify(terminated, syscall.SIGTERM)
		go func() {
			<-terminated
			pprof.StopCPUProfile()
			os.Exit(0)
		}()
	}
	check(run())
}

// profileName gives each prefork worker, whose flags are its master's, a file of its own.
func profileName() string {
	if os.Getenv("FASTHTTP_PREFORK_CHILD") != "1" {
		return *profile
	}
	extension := filepath.Ext(*profile)
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(*profile, extension), os.Getpid(), extension)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
