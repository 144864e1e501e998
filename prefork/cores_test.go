package prefork

import (
	"testing"
	"testing/fstest"
)

func controlGroups(membership string, files map[string]string) fstest.MapFS {
	root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(membership)}}
	for name, text := range files {
		root["sys/fs/cgroup/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return root
}

func TestALimitOfOneCoreIsSeen(t *testing.T) {
	version1 := map[string]string{"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}
	for _, c := range []struct {
		membership string
		files      map[string]string
		want       bool
	}{
		{"0::/\n", map[string]string{"cpu.max": "100000 100000"}, true},
		{"0::/\n", map[string]string{"cpu.max": "150000 100000"}, false},
		{"0::/\n", map[string]string{"cpu.max": "max 100000"}, false},
		{"0::/pod/app\n", map[string]string{"pod/app/cpu.max": "max 100000", "pod/cpu.max": "20000 100000"}, true},
		{"0::/pod/app\n", map[string]string{"other/cpu.max": "20000 100000"}, false},
		{"5:memory:/x\n4:cpu,cpuacct:/docker/1\n", version1, true},
		{"4:cpuset:/\n", version1, false},
		{"4:cpu:/\n", map[string]string{"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, false},
		{"", nil, false},
	} {
		if got := limitedToOneCore(controlGroups(c.membership, c.files)); got != c.want {
			t.Errorf("%q with %v: %v", c.membership, c.files, got)
		}
	}
}

func FuzzControlGroups(f *testing.F) {
	f.Add("0::/a/../../b\n3:cpu:x")
	f.Fuzz(func(t *testing.T, membership string) {
		if limitedToOneCore(controlGroups(membership, map[string]string{"cpu.max": "200000 100000"})) {
			t.Error("found a limit that is nowhere")
		}
	})
}
