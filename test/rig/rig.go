// Package rig runs the real roadstream binary for the tests beside it.
package rig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"roadstream/test/checkout"
)

// Patience bounds every wait. It is generous, since it is there only to end a test that hangs. RIG_PATIENCE shortens it.
var Patience = cmp.Or(func() time.Duration { d, _ := time.ParseDuration(os.Getenv("RIG_PATIENCE")); return d }(), 3*time.Minute)

var binary string

// Main runs a package's tests on the binary that RIG_BINARY names, or else on one that it builds.
func Main(m *testing.M) {
	_ = os.Setenv("ROADSTREAM_TOKEN", Token) // it fails only on a bad name
	if binary = os.Getenv("RIG_BINARY"); binary != "" {
		os.Exit(m.Run())
	}
	folder, err := os.MkdirTemp("", "roadstream-test-")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(folder, "roadstream")
	build := exec.Command("go", "build", "-o", binary, "./cmd/roadstream")
	build.Dir, build.Stderr = Root(), os.Stderr
	status := 1
	if build.Run() == nil {
		status = m.Run()
	}
	_ = os.RemoveAll(folder)
	os.Exit(status)
}

// Root returns the repository's folder.
func Root() string { return checkout.Path() }

// Command returns a command that runs the binary.
func Command(arguments ...string) *exec.Cmd {
	command := exec.Command(binary, arguments...)
	command.Env = append([]string{"ROADSTREAM_ONNXRUNTIME=" + filepath.Join(Root(), "lib", "libonnxruntime.so")}, os.Environ()...)
	return command
}

// Process is a running program, which the test's end kills.
type Process struct {
	Stdout, Stderr Text
	t              testing.TB
	command        *exec.Cmd
	exited         chan struct{}
}

// Start starts roadstream.
func Start(t testing.TB, arguments ...string) *Process {
	t.Helper()
	return StartCommand(t, Command(arguments...))
}

// StartCommand starts any program.
func StartCommand(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, command: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr = &p.Stdout, &p.Stderr
	command.WaitDelay = time.Second
	Must(t, command.Start())
	go func() {
		_ = command.Wait() // ProcessState has all that the error says
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if log := p.Stderr.String(); t.Failed() && log != "" {
			t.Logf("%s:\n%s", strings.Join(command.Args[1:], " "), log[max(0, len(log)-3000):])
		}
	})
	return p
}

// Run runs roadstream to a successful end.
func Run(t testing.TB, arguments ...string) *Process {
	t.Helper()
	p := Start(t, arguments...)
	p.Exits(0)
	return p
}

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Signal sends a signal, if the process is still there.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit status, or -1 if a signal ended the process.
func (p *Process) Wait() int {
	p.t.Helper()
	Await(p.t, fmt.Sprint(p.command.Args[1:], " to exit"), p.Exited)
	return p.command.ProcessState.ExitCode()
}

// Exits waits for the process, and fails the test on any other status.
func (p *Process) Exits(status int) {
	p.t.Helper()
	if got := p.Wait(); got != status {
		p.t.Fatalf("%v exited with %d, want %d", p.command.Args[1:], got, status)
	}
}

// Says waits for a pattern on standard error, and returns its last group.
func (p *Process) Says(pattern string) string {
	p.t.Helper()
	var match []string
	Await(p.t, fmt.Sprintf("%v to say %q", p.command.Args[1:], pattern), func() bool {
		exited := p.Exited()
		if match = regexp.MustCompile(pattern).FindStringSubmatch(p.Stderr.String()); match == nil && exited {
			p.t.Fatalf("%v exited without saying %q", p.command.Args[1:], pattern)
		}
		return match != nil
	})
	return match[len(match)-1]
}

// Broker starts a broker on a free port, and returns its URL.
func Broker(t testing.TB, flags ...string) (*Process, string) {
	t.Helper()
	p := Start(t, append([]string{"broker", "--listen", "127.0.0.1:0", "--state", t.TempDir()}, flags...)...)
	return p, p.Says(`broker is ready url=(\S+)`)
}

// Await polls until a condition holds.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	// A long wait asks less often, since asking takes the processor from what is waited for.
	for began := time.Now(); !holds(); time.Sleep(min(10*time.Millisecond+time.Since(began)/100, time.Second/10)) {
		if time.Since(began) > Patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Must fails the test on any error.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Text is a process's output, which may be read while it grows.
type Text struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (t *Text) Write(more []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(more)
}

func (t *Text) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}
