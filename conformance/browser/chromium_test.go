//go:build unix

package browser

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

const patience = 2 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A chromium is driven by the DevTools protocol: JSON texts that end in NUL, on two pipes.
type chromium struct {
	*testing.T
	commands *os.File
	replies  *bufio.Reader
	lastID   int
}

func startChromium(t *testing.T) *chromium {
	profile, err := os.MkdirTemp("", "brisk-chromium") // t.TempDir would not forgive a helper's last write
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(profile) })
	cmd := exec.Command("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it does not start as root otherwise
	}
	itsInput, commands, err := os.Pipe()
	must(t, err)
	replies, itsOutput, err := os.Pipe()
	must(t, err)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{itsInput, itsOutput}, &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	itsInput.Close()
	itsOutput.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // with its helpers
		_ = cmd.Wait()
		commands.Close()
		replies.Close()
	})
	must(t, replies.SetDeadline(time.Now().Add(3*patience)))
	return &chromium{T: t, commands: commands, replies: bufio.NewReader(replies)}
}

type object = map[string]any

// A reply has the parts that these tests need of any command's.
type reply struct {
	ID     int
	Error  *struct{ Message string }
	Result struct {
		TargetID, SessionID string
		Result              struct{ Value any }
	}
}

func (c *chromium) try(session, method string, params object) (r reply) {
	c.Helper()
	c.lastID++
	command := object{"id": c.lastID, "method": method, "params": params}
	if session != "" {
		command["sessionId"] = session
	}
	text, err := json.Marshal(command)
	must(c.T, err)
	c.commands.Write(append(text, 0))
	for r.ID != c.lastID { // events have no id
		text, err := c.replies.ReadBytes(0)
		must(c.T, err)
		r = reply{}
		must(c.T, json.Unmarshal(text[:len(text)-1], &r))
	}
	return r
}

func (c *chromium) call(session, method string, params object) reply {
	c.Helper()
	r := c.try(session, method, params)
	if r.Error != nil {
		c.Fatalf("%s: %s", method, r.Error.Message)
	}
	return r
}

type window struct {
	*chromium
	target, session string
}

func (c *chromium) open(url string) window {
	target := c.call("", "Target.createTarget", object{"url": url, "newWindow": true}).Result.TargetID
	w := window{c, target, c.call("", "Target.attachToTarget", object{"targetId": target, "flatten": true}).Result.SessionID}
	w.await(`location.href + " " + document.readyState`, url+" complete")
	return w
}

func (w window) close() { w.call("", "Target.closeTarget", object{"targetId": w.target}) }

// await evaluates an expression until it gives want. While a page loads, that may fail.
func (w window) await(expression, want string) {
	w.Helper()
	for limit := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		got := w.try(w.session, "Runtime.evaluate", object{"expression": "String(" + expression + ")"}).Result.Result.Value
		if got == want {
			return
		}
		if time.Now().After(limit) {
			w.Fatalf("%s is %q, want %q", expression, got, want)
		}
	}
}

// submit types into the field with that id, once it shows, and presses Enter.
func (w window) submit(id, text string) {
	w.Helper()
	w.await(`document.getElementById("`+id+`").focus() ?? document.activeElement.id`, id)
	w.call(w.session, "Input.insertText", object{"text": text})
	w.call(w.session, "Input.dispatchKeyEvent", object{"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"})
}
