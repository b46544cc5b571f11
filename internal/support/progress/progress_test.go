package progress

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// screen returns a console that draws on a file, and a func that reads the file.
func screen(t *testing.T, terminal bool) (*Console, func() string) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return &Console{Stderr: file, Terminal: terminal}, func() string {
		drawn, _ := os.ReadFile(file.Name())
		return string(drawn)
	}
}

func TestLinesAppearAboveTheStatus(t *testing.T) {
	console, drawn := screen(t, true)
	console.Show("busy")
	console.Show("busy")
	_, _ = aboveStatus{console, console.Stderr}.Write([]byte("line\n"))
	console.Clear()
	if want := eraseLine + "busy" + eraseLine + "line\nbusy" + eraseLine; drawn() != want {
		t.Errorf("drew %q, want %q", drawn(), want)
	}
}

func TestEstimateLeavesOutWhatWasDoneBeforeAResume(t *testing.T) {
	console, drawn := screen(t, true)
	meter := console.Meter()
	meter.Count("epoch", 40, 100)
	meter.began, meter.shown = time.Now().Add(-time.Hour), time.Time{}
	meter.Count("epoch", 50, 100)
	if want := "[##########          ] epoch: 50%, 5h0m"; !strings.Contains(drawn(), want) {
		t.Errorf("drew %q, want %q", drawn(), want)
	}
}

type video string

func (v video) Name() string { return string(v) }
func (video) Frames() int    { return 100 }
func (video) Live() bool     { return false }
func (video) Detected() bool { return false }

func TestEachVideoIsLoggedWithoutATerminal(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	console, drawn := screen(t, false)
	sources := OfSources(console, []video{"a", "b"})
	sources.Note("a", 40) // resumed
	sources.Note("a", 70) // and broke off
	sources.Note("b", 0)
	sources.Summarise()
	want := `(?s)\[1/2\] a: frame 70 of 100, 70%.*in all 35%.*\[2/2\] b: frame 0 .*in all 50%.*sources=2 source_frames=30 `
	if !regexp.MustCompile(want).MatchString(log.String()) || drawn() != "" {
		t.Errorf("logged %s and drew %q", &log, drawn())
	}
	if narrow := sources.describe("b", 20); strings.Contains(narrow, "b: ") || !strings.Contains(narrow, "in all 50%") {
		t.Errorf("a narrow line should lose the name and keep the estimate: %q", narrow)
	}
}
