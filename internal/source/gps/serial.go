package gps

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

var baudRates = map[int]uint32{
	4800: unix.B4800, 9600: unix.B9600, 19200: unix.B19200, 38400: unix.B38400, 57600: unix.B57600,
	115200: unix.B115200, 230400: unix.B230400, 460800: unix.B460800, 921600: unix.B921600,
}

func serialAt(path string, baud int) (func(context.Context) (connection, error), error) {
	rate, known := baudRates[baud]
	if !known {
		return nil, fmt.Errorf("the baud rate must be one of %v, not %d", slices.Sorted(maps.Keys(baudRates)), baud)
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeCharDevice == 0 {
		return nil, fmt.Errorf("%s is not a serial device; a recorded track goes beside its video", path)
	}
	return func(context.Context) (connection, error) {
		// Without O_NONBLOCK, opening waits for a modem's carrier.
		device, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
		if err != nil {
			return nil, err
		}
		if err := makeRaw(device, rate); err != nil {
			device.Close()
			return nil, fmt.Errorf("%s cannot be set up as a serial line: %w", path, err)
		}
		return device, nil
	}, nil
}

// makeRaw sets 8N1 with no echo, editing or flow control, and discards the old sentences that wait on the line.
func makeRaw(device *os.File, rate uint32) error {
	raw, err := device.SyscallConn()
	if err != nil {
		return err
	}
	settings := unix.Termios{Cflag: rate | unix.CS8 | unix.CREAD | unix.CLOCAL}
	settings.Cc[unix.VMIN] = 1
	var refusal error
	err = raw.Control(func(fd uintptr) { refusal = unix.IoctlSetTermios(int(fd), unix.TCSETSF, &settings) })
	return cmp.Or(err, refusal)
}
