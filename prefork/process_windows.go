package prefork

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

func inheritable(syscall.Conn) (*os.File, error) { return nil, ErrOnlyReuseportOnWindows }
func keepFromChildren(int)                       {}
func isSocket(int) bool                          { return false }

// awaitParentDeath reports true when the parent has gone, or false when cancel is closed.
// It waits on a handle, since a process keeps its parent's id for good.
func awaitParentDeath(parent int, poll time.Duration, cancel <-chan struct{}) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(parent))
	if err != nil {
		return err == windows.ERROR_INVALID_PARAMETER // there is no such process
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	for {
		if event, _ := windows.WaitForSingleObject(handle, 0); event == windows.WAIT_OBJECT_0 {
			return true
		}
		select {
		case <-cancel:
			return false
		case <-time.After(poll):
		}
	}
}
