package gps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"roadstream/event"
)

const (
	retryEvery = time.Second
	// silenceLimit is how long a connection may give no sentence before it is made again.
	silenceLimit = 10 * time.Second
)

var (
	errNoFix = errors.New("the receiver has no fix, as when it sees no satellites")
	errStale = fmt.Errorf("no new fix came for %v", staleAfter)
)

// connection gives NMEA sentences.
type connection interface {
	io.ReadCloser
	SetReadDeadline(time.Time) error
}

// Receiver says where live cameras are. A nil Receiver never knows.
type Receiver struct {
	address string
	connect func(context.Context) (connection, error)
	hint    string // what to check if it is silent

	mutex   sync.Mutex
	fixes   recent
	located bool
	warned  bool // since it was last located
}

// NewReceiver takes gpsd://HOST:PORT, or the path of a serial device and its baud rate. Neither need be there yet.
func NewReceiver(address string, baud int) (r *Receiver, err error) {
	r = &Receiver{address: address}
	switch {
	case strings.HasPrefix(address, "gpsd://"):
		r.hint = "check that gpsd has a receiver"
		r.connect, err = gpsdAt(address)
	case filepath.IsAbs(address):
		r.hint = fmt.Sprintf("check that the receiver speaks NMEA at %d baud", baud)
		r.connect, err = serialAt(address, baud)
	default:
		err = errors.New("give gpsd://HOST:PORT, or the full path of a serial device, such as /dev/ttyACM0")
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// At returns the position at a recent time, or nil if there was no fix then. It never waits for the receiver.
func (r *Receiver) At(when time.Time) *event.Position {
	if r == nil {
		return nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.fixes.at(when)
}

// Run reads fixes until ctx ends, over any number of connections.
func (r *Receiver) Run(ctx context.Context) {
	for {
		err := r.read(ctx)
		if ctx.Err() != nil {
			return
		}
		r.lose(err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryEvery):
		}
	}
}

// read returns why a connection ended.
func (r *Receiver) read(ctx context.Context) error {
	line, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer line.Close()
	defer context.AfterFunc(ctx, func() { line.Close() })()
	if err := line.SetReadDeadline(time.Now().Add(silenceLimit)); err != nil {
		return err
	}
	stale := time.AfterFunc(2*silenceLimit, func() { r.lose(errStale) })
	defer stale.Stop()
	err = eachFix(line, func(f fix) {
		_ = line.SetReadDeadline(time.Now().Add(silenceLimit)) // if it is closed, the next read says so
		if f.void {
			r.lose(errNoFix)
		} else if r.add(f) {
			stale.Reset(staleAfter)
		}
	})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("no RMC or GGA sentence came for %v; %s", silenceLimit, r.hint)
	}
	return cmp.Or(err, errors.New("the connection ended"))
}

// eachFix gives the RMC sentences, and GGA while there are none. Noise on a line is usual, so it passes over a sentence
// that is damaged or has no checksum.
func eachFix(line io.Reader, take func(fix)) error {
	var lastRMC time.Time
	return eachLine(line, func(_ int, text string) {
		for _, match := range sentencePattern.FindAllStringSubmatch(text, -1) {
			body, checksum := match[2], match[3]
			switch f, err := parseSentence(body, checksum); {
			case err != nil || checksum == "":
			case body[2:5] == "RMC":
				lastRMC = time.Now()
				take(f)
			case time.Since(lastRMC) > staleAfter:
				take(f)
			}
		}
	})
}

// The log may block, so add and lose write to it outside the lock that cameras take.
func (r *Receiver) add(f fix) (news bool) {
	r.mutex.Lock()
	news = r.fixes.add(f, time.Now())
	found := news && !r.located
	if found {
		r.located, r.warned = true, false
	}
	r.mutex.Unlock()
	if found {
		slog.Info("GPS has a fix", "gps", r.address)
	}
	return news
}

func (r *Receiver) lose(cause error) {
	r.mutex.Lock()
	if r.located {
		r.fixes.add(fix{void: true}, time.Now())
	}
	warned := r.warned
	r.located, r.warned = false, true
	r.mutex.Unlock()
	if !warned {
		slog.Warn("GPS gives no position; trying until it does", "gps", r.address, "error", cause)
	}
}
