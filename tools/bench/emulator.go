package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const emulatorName = "aws-lambda-rie"

// timeStarts builds the functions for this machine and starts each many times.
// They take turns, so that a busy spell slows all alike.
func timeStarts(dir string, functions []*binary) error {
	emulator, err := exec.LookPath(filepath.Join(cmp.Or(os.Getenv("SLIPWAY_TOOLS"), ".tools"), "bin", emulatorName))
	if err != nil {
		if emulator, err = exec.LookPath(emulatorName); err != nil {
			return err
		}
	}
	if err := build("go", "build", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-o", dir, "./functions/...", "./tools/bench/empty"); err != nil {
		return err
	}
	// A refusal that the SDK does not retry keeps AWS's own time out of the figure.
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amzn-Errortype", "AccessDeniedException")
		http.Error(w, `{"__type": "AccessDeniedException"}`, http.StatusBadRequest)
	}))
	defer refusing.Close()
	for range tries {
		for _, f := range functions {
			took, err := f.start(emulator, filepath.Join(dir, f.folder), refusing.URL)
			if err != nil {
				return fmt.Errorf("start %s: %w", f.folder, err)
			}
			f.starts = append(f.starts, milliseconds(took))
		}
	}
	return nil
}

// start times the first invocation, which is when the emulator runs the binary.
func (f *binary) start(emulator, path, endpoint string) (time.Duration, error) {
	payload, err := f.payload()
	if err != nil {
		return 0, err
	}
	front, back, err := freeAddresses()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(emulator, "--log-level", "error", "--runtime-interface-emulator-address", front, "--runtime-api-address", back, path)
	cmd.Env = []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_REGION=us-west-2",
	}
	for name, value := range f.Environment {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	defer func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // on which it ends the function too
		_ = cmd.Wait()
	}()
	for limit := time.Now().Add(10 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		if conn, err := net.Dial("tcp", front); err == nil {
			_ = conn.Close()
			break
		} else if time.Now().After(limit) {
			return 0, err
		}
	}

	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	began := time.Now()
	response, err := client.Post("http://"+front+"/2015-03-31/functions/function/invocations", "application/json", bytes.NewReader(payload))
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK || bytes.Contains(reply, []byte(`"Runtime.`)) {
		return 0, fmt.Errorf("the handler did not answer: %s %s", response.Status, reply)
	}
	return time.Since(began), err
}

// payload is the function's sample in events/, or else an empty object.
func (f *binary) payload() ([]byte, error) {
	samples, err := filepath.Glob("events/" + f.folder + "-*.json")
	if len(samples) == 0 {
		return []byte("{}"), err
	}
	return os.ReadFile(samples[0])
}

func freeAddresses() (a, b string, err error) {
	for _, address := range []*string{&a, &b} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", "", err
		}
		defer func() { _ = listener.Close() }()
		*address = listener.Addr().String()
	}
	return a, b, nil
}
