//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
)

// site is where the example listens. The namespace is new, so the port is free.
const site = "http://127.0.0.1:8080"

func checkExample(cache string) error {
	logFile, err := os.Create(filepath.Join(cache, "api.log"))
	if err != nil {
		return err
	}
	defer logFile.Close()
	api := exec.Command(filepath.Join(cache, "api"), "-insecure", "-attempts", "1000000", "-addr", strings.TrimPrefix(site, "http://"), "-metrics", "127.0.0.1:9100")
	api.Stderr, api.SysProcAttr = logFile, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := api.Start(); err != nil {
		return err
	}
	defer func() { _, _ = api.Process.Signal(syscall.SIGTERM), api.Wait() }() // the checks have the last word

	if err := validate(site + "/openapi.json"); err != nil {
		return fmt.Errorf("the example's document: %w", err)
	}
	if *schemathesis {
		return runSchemathesis(cache)
	}
	return nil
}

func validate(url string) error {
	resp, err := http.Get(url)
	for start := time.Now(); errors.Is(err, syscall.ECONNREFUSED) && time.Since(start) < time.Minute; {
		time.Sleep(20 * time.Millisecond)
		resp, err = http.Get(url)
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	document, err := openapi3.NewLoader().LoadFromData(text)
	if err != nil {
		return err
	}
	if err := document.Validate(context.Background()); err != nil {
		return err
	}
	if document.Paths.Len() == 0 {
		return errors.New("the document has no paths")
	}
	fmt.Printf("kin-openapi finds the example's OpenAPI %s document valid, with %d paths\n", document.OpenAPI, document.Paths.Len())
	return nil
}

// runSchemathesis runs it as a member. Logging in or out ends the session, so each gets a run and a session of its own.
func runSchemathesis(cache string) error {
	for _, filter := range []string{"--exclude-path=/api/session", "--include-operation-id=log-in", "--include-operation-id=log-out"} {
		cookie, err := logIn()
		if err != nil {
			return err
		}
		cmd := exec.Command(schemathesisProgram(cache), "run", site+"/openapi.json", filter, "--header", "Cookie: "+cookie,
			"--max-examples=50", "--seed=1", "--generation-database=none", "--suppress-health-check=too_slow", "--no-color",
			"--checks=not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance")
		cmd.Dir = cache
		if err := show(cmd); err != nil {
			return err
		}
	}
	return nil
}

func logIn() (cookie string, err error) {
	for _, path := range []string{"/api/accounts", "/api/session"} {
		resp, err := http.Post(site+path, "application/json", strings.NewReader(`{"name": "tester", "password": "correct horse"}`))
		if err != nil {
			return "", err
		}
		resp.Body.Close()
		cookie, _, _ = strings.Cut(resp.Header.Get("Set-Cookie"), ";")
	}
	if cookie == "" {
		return "", errors.New("cannot log in to the example")
	}
	return cookie, nil
}
