package evidence

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"roadstream/event"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
	"roadstream/internal/support/output"
)

// What Matroska adds at most to a packet, with its entry in the index, and to a file.
const packetOverhead, fileOverhead = 96, 2048

// A clip is one file, which holds an unbroken series of groups.
type clip struct {
	folder  *Folder
	name    footage.ClipName
	last    *group
	bytes   int64           // of its packets, with those that are unsaved
	unsaved []decode.Packet // the first of all is a key packet

	file   *os.File // nil until something is saved
	muxer  *decode.Muxer
	closed bool
}

func (c *clip) path() string { return filepath.Join(c.folder.Path, c.name.String()) }

// save puts the unsaved packets on the disk. If that fails the first time, it leaves no file.
func (c *clip) save() error {
	if len(c.unsaved) == 0 {
		return nil
	}
	isNew, packets := c.file == nil, c.unsaved
	c.unsaved = nil
	if isNew {
		if err := c.folder.create(); err != nil {
			return err
		}
	}
	err := c.folder.spend(sizeOf(packets)+fileOverhead, c.name.Severity, func() error {
		if isNew {
			if err := c.begin(packets[0]); err != nil {
				return err
			}
		}
		return c.muxer.Write(packets)
	})
	if err == nil {
		err = c.file.Sync()
	}
	switch {
	case isNew && err == nil:
		return output.Sync(c.folder.Path)
	case isNew && c.file != nil:
		_ = os.Remove(c.path()) // the first error says more
	}
	return err
}

func sizeOf(packets []decode.Packet) (size int64) {
	for _, p := range packets {
		size += int64(len(p.Data)) + packetOverhead
	}
	return size
}

func (c *clip) begin(first decode.Packet) (err error) {
	if c.file, err = os.OpenFile(c.path(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return err
	}
	_ = unix.Flock(int(c.file.Fd()), unix.LOCK_EX) // which keeps it from being dropped, where there are locks
	c.muxer, err = decode.NewMuxer(c.path(), titleOf(c.name.Run), first)
	return err
}

// raise renames the file, if an incident is more severe than those that it had.
func (c *clip) raise(severity event.Severity) error {
	if c.name.Severity.AtLeast(severity) {
		return nil
	}
	was := c.path()
	if c.name.Severity = severity; c.file == nil {
		return nil
	}
	err := os.Rename(was, c.path())
	if errors.Is(err, os.ErrNotExist) { // it has been dropped
		return nil
	}
	return cmp.Or(err, output.Sync(c.folder.Path))
}

// close reports no error, since all that matters has been saved.
func (c *clip) close() {
	if c.muxer != nil {
		c.muxer.Close()
	}
	if c.file != nil {
		_ = unix.Flock(int(c.file.Fd()), unix.LOCK_UN) // a child that is being started has a copy of the descriptor
		_ = c.file.Close()
	}
	c.closed, c.last, c.unsaved = true, nil, nil
}
