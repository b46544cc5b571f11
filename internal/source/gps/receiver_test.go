package gps

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"roadstream/test/rig"
)

// northwards is a drive at ten fixes a second, and 20 knots.
func northwards(tenth int) string {
	body := "GPRMC,0930%05.2f,A,5130.%04d,N,00006.0000,W,20.0,0.0,010326,,,A"
	return strings.TrimSpace(sentence(fmt.Sprintf(body, float64(tenth)/10, tenth*5))) + "\r\n"
}

// listen runs a receiver, and returns a wait for its nth warning that fails if there are more.
func listen(t *testing.T, address string) (r *Receiver, warned func(n int)) {
	var logged rig.Text
	was := slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, nil)))
	r, err := NewReceiver(address, 38400)
	rig.Must(t, err)
	var running sync.WaitGroup
	running.Go(func() { r.Run(t.Context()) })
	t.Cleanup(func() { running.Wait(); slog.SetDefault(was) })
	return r, func(n int) {
		t.Helper()
		count := func() int { return strings.Count(logged.String(), "GPS gives no position") }
		rig.Await(t, "a warning", func() bool { return count() >= n })
		if at := r.At(time.Now()); at != nil || count() != n {
			t.Fatalf("want no position and %d warnings, got %v and\n%s", n, at, logged.String())
		}
	}
}

func awaitFix(t *testing.T, r *Receiver, feed func()) {
	t.Helper()
	rig.Await(t, "a fix", func() bool {
		feed()
		at := r.At(time.Now())
		if at != nil && (math.Abs(at.Lat-51.5) > 0.01 || at.Lon != -0.1 || at.Speed != 10.29 || at.Heading != 0) {
			t.Fatalf("got %+v", at)
		}
		return at != nil
	})
}

func TestGPSDComesLateAndGoes(t *testing.T) {
	rig.Slow(t)
	daemon := rig.NewGPSD(t)
	r, warned := listen(t, "gpsd://"+daemon.Address)
	warned(1)
	var drive strings.Builder
	for tenth := range 600 {
		drive.WriteString(northwards(tenth))
	}
	stop := daemon.Play(t, drive.String())
	awaitFix(t, r, func() {})
	stop()
	rig.Await(t, "the position to go", func() bool { return r.At(time.Now()) == nil })
}

// plugIn makes a pseudo-terminal appear at a path, and returns its far end.
func plugIn(t *testing.T, path string) *os.File {
	far, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	rig.Must(t, err)
	t.Cleanup(func() { far.Close() })
	number, err := unix.IoctlGetInt(int(far.Fd()), unix.TIOCGPTN)
	rig.Must(t, err, unix.IoctlSetPointerInt(int(far.Fd()), unix.TIOCSPTLCK, 0), os.Symlink(fmt.Sprint("/dev/pts/", number), path))
	return far
}

func TestSerialDeviceThroughEveryOutage(t *testing.T) {
	rig.Slow(t)
	path := filepath.Join(t.TempDir(), "ttyACM0")
	r, warned := listen(t, path)
	warned(1)
	far, tenth := plugIn(t, path), 0
	feed := func() { tenth++; fmt.Fprint(far, northwards(tenth%600)) }
	awaitFix(t, r, feed)
	line, err := unix.IoctlGetTermios(int(far.Fd()), unix.TCGETS)
	if rig.Must(t, err); line.Lflag&(unix.ECHO|unix.ICANON) != 0 || line.Cflag&unix.CBAUD != unix.B38400 {
		t.Errorf("the line is not raw at 38400 baud: %+v", line)
	}

	fmt.Fprint(far, strings.Repeat("\xff\x03", 100_000), "\n", void(1), "\n", void(2), "\n")
	warned(2)
	awaitFix(t, r, feed)
	warned(3) // by silence
	awaitFix(t, r, feed)
	rig.Must(t, os.Remove(path), far.Close())
	warned(4)
	far = plugIn(t, path)
	awaitFix(t, r, feed)
}

func TestOnlySoundSentencesAreTaken(t *testing.T) {
	gga := sentence("GPGGA,093000.00,5130.0000,N,00006.0000,W,1,08,0.9,10.0,M,47.0,M,,") + "\n"
	unchecked, _, _ := strings.Cut(northwards(2), "*")
	text := gga + northwards(0) + gga + strings.Replace(northwards(1), "20.0", "00.0", 1) + unchecked + "\n" + northwards(3)
	var got []string
	rig.Must(t, eachFix(strings.NewReader(text), func(f fix) { got = append(got, f.time.Format("06 05.0")) }))
	if want := "[00 00.0 26 00.0 26 00.3]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestBadAddressesAreRefused(t *testing.T) {
	for _, address := range []string{
		"localhost:2947", "gpsd://", "gpsd://127.0.0.1:99999", "gpsd://me:secret@127.0.0.1", "gpsd://127.0.0.1/a", t.TempDir(),
	} {
		if _, err := NewReceiver(address, 9600); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", address, err)
		}
	}
	if _, err := NewReceiver(filepath.Join(t.TempDir(), "tty"), 9601); err == nil {
		t.Error("9601 baud was taken")
	}
}
