package input

import "os"

// mayWrite only finds a missing file: Windows tells of a right when it is used.
func mayWrite(name string) error {
	_, err := os.Stat(name)
	return WithoutPath(err)
}
