package jetstore

import (
	"strconv"
	"strings"

	"roadstream/internal/support/pack"
)

// Origins has, for each stream that a hub copies, the position there of the last message read. A reader keeps it with its cursor.
type Origins map[string]uint64

// Uncopied returns how many messages a vehicle evicted, just before this one, that the hub had not
// copied. It must see every message of the hub's stream: clear it after passing over any.
func (o *Origins) Uncopied(message *Message) uint64 {
	origin, rest, _ := strings.Cut(message.Header.Get("Nats-Stream-Source"), " ")
	digits, _, _ := strings.Cut(rest, " ")
	position, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return 0
	}
	last, known := (*o)[origin]
	if *o == nil || !known && len(*o) == pack.MaxItems {
		*o = Origins{}
	}
	(*o)[origin] = position
	if !known || position <= last { // the second is a vehicle that has lost its state
		return 0
	}
	return position - last - 1
}
