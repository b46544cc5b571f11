package rig

import (
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// RTSPServer is a real MediaMTX on loopback.
type RTSPServer struct {
	*Process
	// Address is its HOST:PORT, which Restart keeps.
	Address string
	config  string
}

// MediaMTX starts a server that speaks only RTSP over TCP, and takes a publisher on any path. Each
// top-level key of extraConfig, which is YAML, replaces that default.
func MediaMTX(t testing.TB, extraConfig string) *RTSPServer {
	t.Helper()
	s := &RTSPServer{Address: unusedAddress(t)}
	config := "\n" + extraConfig + "\n"
	for key, value := range map[string]string{
		"rtspAddress": s.Address, "rtspTransports": "[tcp]", "paths": "{all_others: {}}",
		"rtmp": "false", "hls": "false", "webrtc": "false", "srt": "false",
	} {
		if !strings.Contains(config, "\n"+key+":") {
			config += key + ": " + value + "\n"
		}
	}
	s.config = File(t, "mediamtx.yml", config)
	s.start(t)
	return s
}

// Restart kills the server if it is running, and starts another at the same address.
func (s *RTSPServer) Restart() {
	s.t.Helper()
	s.Kill()
	s.start(s.t)
}

func (s *RTSPServer) start(t testing.TB) {
	t.Helper()
	program, err := exec.LookPath(filepath.Join(Root(), "bin", "mediamtx"))
	if err != nil {
		t.Fatalf("%v; scripts/mediamtx installs it", err)
	}
	command := exec.Command(program, s.config)
	command.Dir = filepath.Dir(s.config)
	s.Process = StartCommand(t, command)
	Await(t, "MediaMTX to listen", func() bool {
		if s.Exited() {
			t.Fatalf("MediaMTX exited:\n%s", s.Stdout.String())
		}
		return strings.Contains(s.Stdout.String(), "[RTSP] listener opened")
	})
}

// URL returns the address of one of the server's streams.
func (s *RTSPServer) URL(path string) string { return "rtsp://" + s.Address + "/" + path }

// Publish starts a camera: ffmpeg, sending a moving pattern of the given WxH at 12 frames/s.
func Publish(t testing.TB, url, size string) *Process {
	t.Helper()
	return StartCommand(t, exec.Command("ffmpeg", "-v", "error", "-nostdin", "-re", "-f", "lavfi", "-i", "testsrc2=rate=12:size="+size,
		"-pix_fmt", "yuv420p", "-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", "6", "-threads", "1",
		"-f", "rtsp", "-rtsp_transport", "tcp", url))
}

func unusedAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
