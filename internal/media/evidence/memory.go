package evidence

import (
	"slices"
	"time"

	"roadstream/internal/media/decode"
)

// maxMemory is the most bytes of packets that are held for one camera.
const maxMemory = 64 << 20

// A group is a key packet and those that depend on it. Its packets are only ever added to.
type group struct {
	serial  int // one more than that of the group from which it follows without a break
	picture decode.Picture
	began   time.Time
	start   float64 // its offset

	packets []decode.Packet
	end     float64 // the greatest offset in it, or the start of the group that follows

	// These two are the writer's own.
	clip  *clip
	saved int // how many of the packets it has
}

// memory holds a camera's last seconds.
type memory struct {
	seconds float64
	groups  []*group
	bytes   int64
	serial  int
}

// add takes the next packet, given the time of offset 0. It returns false if a group was too large to hold.
func (m *memory) add(p decode.Packet, origin time.Time) (held bool) {
	if p.Key != nil {
		m.begin(p, origin)
	}
	if len(m.groups) == 0 {
		return true
	}
	newest := m.groups[len(m.groups)-1]
	newest.packets, newest.end = append(newest.packets, p), max(newest.end, p.Offset)
	m.bytes += sizeOf([]decode.Packet{p})
	for len(m.groups) > 0 && (m.bytes > maxMemory || m.groups[0].end < newest.end-m.seconds) {
		m.bytes -= sizeOf(m.groups[0].packets)
		m.groups = slices.Delete(m.groups, 0, 1)
	}
	return len(m.groups) > 0
}

func (m *memory) begin(key decode.Packet, origin time.Time) {
	m.serial++
	if n := len(m.groups); n > 0 && !key.AfterBreak && m.groups[n-1].picture == key.Key.Picture {
		m.groups[n-1].end = key.Offset
	} else {
		m.serial++
	}
	m.groups = append(m.groups, &group{
		serial: m.serial, picture: key.Key.Picture, start: key.Offset, end: key.Offset,
		began: origin.Add(time.Duration(key.Offset * float64(time.Second))),
	})
}
