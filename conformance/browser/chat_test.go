//go:build unix

package browser

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// startChat builds and runs the example, and returns its address.
func startChat(t *testing.T) (server *exec.Cmd, url string) {
	binary := filepath.Join(t.TempDir(), "chat")
	if out, err := exec.Command("go", "build", "-C", "../..", "-o", binary, "./examples/chat").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	server = exec.Command(binary, "-addr", "127.0.0.1:0")
	server.Stderr = t.Output()
	out, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	url, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return server, strings.TrimSpace(url)
}

func textsOf(selector string) string {
	return `[...document.querySelectorAll("` + selector + `")].map(e => e.textContent).join("|")`
}

func TestTwoPeopleChatAndTheirMarkupStaysText(t *testing.T) {
	const name, text = "<i>Bob</i> & é", `<img src=x onerror="document.title='run'"> &amp; 😀`
	server, url := startChat(t)
	browser := startChromium(t)
	ada := browser.open(url)
	ada.submit("name", "Ada")
	ada.submit("text", "hello")
	ada.await(textsOf("#messages li"), "Adahello")

	bob := browser.open(url)
	bob.submit("name", name)
	bob.submit("text", text)
	for _, w := range []window{ada, bob} {
		w.await(textsOf("#messages li"), "Adahello|"+name+text)
		w.await(textsOf("#notices li"), "Ada joined|"+name+" joined")
		w.await(`document.title + document.querySelectorAll("img, i").length`, "Chat0")
	}

	bob.close()
	ada.await(textsOf("#notices li:last-child"), name+" left")
	must(t, server.Process.Signal(os.Interrupt))
	ada.await(textsOf("#status"), "The server has shut down.")
	must(t, server.Wait())
}
