package shared

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unicode/utf8"

	"github.com/brisk/brisk/internal/preforkipc"
	"github.com/brisk/brisk/internal/shm"
)

// layoutVersion is part of every region's identity. Raise it with any change to what the bytes mean:
// a struct that is laid over them, a constant that sizes one, a hash, or the order of atomic steps.
const layoutVersion = 1

// maxName limits the name of a counter or a cache, in bytes.
const maxName = 224

var errNoLink = errors.New("brisk: this prefork worker has no link to its master, so it can share nothing: " +
	"a CommandProducer must pass on os.Environ() as it is during the call")

// master returns nil in a process that is not a worker.
func master() (*preforkipc.Master, error) {
	m, err := preforkipc.Join()
	if m == nil && err == nil && preforkipc.IsChild() {
		return nil, errNoLink
	}
	return m, err
}

type mapping struct {
	layout string
	region *shm.Region
}

// mappings makes sure that a process maps each region once.
var mappings = struct {
	sync.Mutex
	byName map[string]mapping
}{byName: map[string]mapping{}}

func openRegion(name, shape string, size int) (*shm.Region, error) {
	spec := shm.Spec{Name: name, Layout: fmt.Sprintf("version %d, %s", layoutVersion, shape), Size: size}
	mappings.Lock()
	defer mappings.Unlock()
	if open, ok := mappings.byName[name]; ok {
		if open.layout != spec.Layout {
			return nil, fmt.Errorf("brisk: shared %s is already open as (%s), not (%s)", name, open.layout, spec.Layout)
		}
		return open.region, nil
	}
	region, err := mapRegion(spec)
	if err == nil {
		mappings.byName[name] = mapping{spec.Layout, region}
	}
	return region, err
}

func mapRegion(spec shm.Spec) (*shm.Region, error) {
	m, err := master()
	switch {
	case err != nil:
		return nil, err
	case m == nil:
		return shm.Owned.Map(spec)
	case runtime.GOOS == "windows":
		return nil, shm.ErrUnsupported
	}
	file, err := m.Memory(spec)
	if err != nil {
		return nil, err
	}
	region, err := shm.Map(file, spec.Size)
	if err != nil {
		file.Close()
	}
	return region, err
}

func checkName(name string) error {
	if name == "" || len(name) > maxName || !utf8.ValidString(name) {
		return fmt.Errorf("brisk: a shared name must be 1 to %d bytes of UTF-8, not %.40q (%d bytes)", maxName, name, len(name))
	}
	return nil
}
