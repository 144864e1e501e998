package prefork

import (
	"io/fs"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

// defaultWorkers leaves CPU limits to the runtime, except that it never goes below 2 by itself.
func defaultWorkers() int {
	n := runtime.GOMAXPROCS(0)
	if n == 2 && runtime.GOOS == "linux" && os.Getenv("GOMAXPROCS") == "" && limitedToOneCore(os.DirFS("/")) {
		return 1
	}
	return n
}

// limitedToOneCore reports whether this process's control group, or one above it, allows at most one core's time.
func limitedToOneCore(root fs.FS) bool {
	read := func(elements ...string) string {
		data, _ := fs.ReadFile(root, path.Join(elements...)) // no file, no limit
		return string(data)
	}
	for line := range strings.Lines(read("proc/self/cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) < 3 || parts[1] != "" && !strings.Contains(","+parts[1]+",", ",cpu,") {
			continue
		}
		for group := path.Join("/", parts[2]); ; group = path.Dir(group) {
			version2, version1 := path.Join("sys/fs/cgroup", group), path.Join("sys/fs/cgroup/cpu", group)
			if atMostOne(read(version2, "cpu.max")) ||
				atMostOne(read(version1, "cpu.cfs_quota_us")+" "+read(version1, "cpu.cfs_period_us")) {
				return true
			}
			if group == "/" {
				break
			}
		}
	}
	return false
}

// atMostOne takes a quota and its period. A quota of "max" or -1 is none.
func atMostOne(limit string) bool {
	words := strings.Fields(limit)
	if len(words) != 2 {
		return false
	}
	quota, _ := strconv.Atoi(words[0])
	period, _ := strconv.Atoi(words[1])
	return 0 < quota && quota <= period
}
