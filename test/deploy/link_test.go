package deploy_test

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/s2"

	"roadstream/test/rig"
)

// link stands for a vehicle's radio: a relay that can be cut, and that notes all that the vehicle sends.
type link struct {
	address string

	mutex sync.Mutex
	down  bool
	conns []net.Conn
	taps  []*rig.Text
}

func newLink(t *testing.T, hub string) *link {
	listener := listen(t)
	l := &link{address: listener.Addr().String()}
	t.Cleanup(func() { l.setDown(true) })
	go func() {
		for {
			vehicle, err := listener.Accept()
			if err != nil {
				return
			}
			if !l.relay(vehicle, hub) {
				_ = vehicle.Close()
			}
		}
	}()
	return l
}

func (l *link) relay(vehicle net.Conn, address string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.down {
		return false
	}
	hub, err := net.Dial("tcp", address)
	if err != nil {
		return false
	}
	tap := new(rig.Text)
	l.conns, l.taps = append(l.conns, vehicle, hub), append(l.taps, tap)
	pass := func(to net.Conn, from io.Reader) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pass(hub, io.TeeReader(vehicle, tap))
	go pass(vehicle, hub)
	return true
}

func (l *link) setDown(down bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.down = down; down {
		for _, conn := range l.conns {
			_ = conn.Close()
		}
	}
}

// sent returns all that the vehicle has sent, with NATS's compression undone.
func (l *link) sent() string {
	const opening = "\xff\x06\x00\x00S2sTwO"
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var all strings.Builder
	for _, tap := range l.taps {
		plain, packed, _ := strings.Cut(tap.String(), opening)
		all.WriteString(plain)
		for _, stream := range strings.Split(packed, opening) {
			_, _ = io.Copy(&all, s2.NewReader(strings.NewReader(opening+stream))) // a cut link ends anywhere
		}
	}
	return all.String()
}
