package rig

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// GPSD is a real gpsd on loopback, whose receiver is gpsfake.
type GPSD struct {
	// Address is its HOST:PORT, which it keeps from one Play to the next.
	Address string
}

// NewGPSD picks an address, where nothing listens until Play.
func NewGPSD(t testing.TB) GPSD { return GPSD{unusedAddress(t)} }

// Play starts gpsd, and feeds it NMEA at ten sentences a second, over and over.
func (g GPSD) Play(t testing.TB, sentences string) (stop func()) {
	t.Helper()
	bin := filepath.Join(Root(), "bin")
	program, err := exec.LookPath(filepath.Join(bin, "gpsfake"))
	if err != nil {
		t.Fatalf("%v; scripts/gpsd installs it", err)
	}
	_, port, _ := net.SplitHostPort(g.Address)
	command := exec.Command(program, "--quiet", "--port", port, "--cycle", "0.1", File(t, "drive.nmea", sentences))
	command.Env = append(os.Environ(), "GPSD_HOME="+bin, "TMPDIR="+t.TempDir())
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that gpsd ends with it
	Must(t, command.Start())
	stop = func() {
		if command.ProcessState == nil {
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGTERM)
			_ = command.Wait()
		}
	}
	t.Cleanup(stop)
	return stop
}
