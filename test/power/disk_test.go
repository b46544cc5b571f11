package power_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"roadstream/test/rig"
)

// disk is an ext4 image on a loop device. What has reached the image is what a power cut would leave.
type disk struct {
	t             testing.TB
	image, folder string
}

func newDisk(t testing.TB, size string) *disk {
	t.Helper()
	d := &disk{t, filepath.Join(t.TempDir(), "disk.img"), t.TempDir()}
	// The blocks and inodes are those of a card, and nothing is left for the kernel to set up later.
	err := system("mkfs.ext4", "-q", "-b", "4096", "-I", "256", "-E", "lazy_itable_init=0,lazy_journal_init=0", d.image, size)
	if err == nil {
		err = d.mount()
	}
	if err != nil {
		t.Skipf("no power is cut, because a loop mount is not allowed here: %v", err)
	}
	t.Cleanup(d.unmount)
	return d
}

func system(program string, arguments ...string) error {
	if log, err := exec.Command(program, arguments...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, log)
	}
	return nil
}

func (d *disk) path(name string) string { return filepath.Join(d.folder, name) }

func (d *disk) mount() error { return system("mount", "-o", "loop", d.image, d.folder) }

// unmount also frees the loop device. It is lazy, as a killed process's child may take a moment to end.
func (d *disk) unmount() { rig.Must(d.t, system("umount", "--lazy", d.folder)) }

// cut takes the power from the disk and its processes, and mounts what is left.
func (d *disk) cut(random *rand.Rand, processes ...*rig.Process) {
	d.t.Helper()
	for _, p := range processes {
		p.Signal(syscall.SIGSTOP)
	}
	if random.IntN(2) == 0 {
		d.writeBack(random)
	}
	left := d.image + ".left"
	for same := false; !same; { // the kernel may have been writing while the image was read
		rig.Must(d.t, system("cp", "--sparse=always", d.image, left))
		same = system("cmp", "--silent", d.image, left) == nil
	}
	for _, p := range processes {
		p.Kill()
	}
	d.unmount()
	rig.Must(d.t, os.Rename(left, d.image), d.mount())
}

// writeBack makes some files durable that nobody synced, as the kernel does in its own time and order.
func (d *disk) writeBack(random *rand.Rand) {
	own := rand.New(rand.NewPCG(random.Uint64(), 0)) // as the number of files varies
	_ = filepath.WalkDir(d.folder, func(path string, _ fs.DirEntry, _ error) error {
		if file, err := os.Open(path); err == nil {
			if own.IntN(3) == 0 {
				_ = file.Sync()
			}
			_ = file.Close()
		}
		return nil
	})
}

// written returns how many bytes the block device has been given, once the kernel holds none back.
func (d *disk) written() float64 {
	folder, err := os.Open(d.folder)
	rig.Must(d.t, err)
	defer folder.Close()
	var about unix.Stat_t
	rig.Must(d.t, unix.Syncfs(int(folder.Fd())), unix.Stat(d.folder, &about))
	counts := strings.Fields(rig.Content(fmt.Sprintf("/sys/dev/block/%d:%d/stat", unix.Major(about.Dev), unix.Minor(about.Dev))))
	const sectorsWritten, sectorBytes = 6, 512
	if len(counts) <= sectorsWritten {
		d.t.Skip("the loop device's counts cannot be read")
	}
	sectors, err := strconv.ParseFloat(counts[sectorsWritten], 64)
	rig.Must(d.t, err)
	return sectors * sectorBytes
}
