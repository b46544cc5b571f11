package words

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"roadstream/rules"
)

// Seen says the labels that an event names. TL is just a traffic light, because a detector that does
// not score OthTL gives it to every light.
func Seen(names ...string) string {
	said := make([]string, len(names))
	for i, name := range names {
		switch label, known := rules.Index(name); {
		case name == "TL":
			said[i] = "traffic light"
		case known:
			said[i] = rules.Words(label)
		default:
			said[i] = cmp.Or(egoActions[name], name)
		}
	}
	return strings.Join(said, ", ")
}

var egoActions = map[string]string{
	"AV-Stop": "stopped", "AV-Mov": "moving", "AV-TurRht": "turning right", "AV-TurLft": "turning left",
	"AV-MovRht": "moving right", "AV-MovLft": "moving left", "AV-Ovtak": "overtaking",
}

// Metres says a distance no more exactly than it is known.
func Metres(distance float64, approximate bool) string {
	said := fmt.Sprintf("%.0f m", max(distance, 1))
	if approximate {
		return "~" + said
	}
	return said
}

// Duration says a length of time: 12.5 s, or 1h2m3s.
func Duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1f s", seconds)
	}
	return (time.Duration(math.Round(seconds)) * time.Second).String()
}

// Offset says seconds as a player shows them: 0:03.5, or 1:02:03.5.
func Offset(seconds float64) string {
	tenths := int(math.Round(seconds * 10))
	minutes, rest := tenths/600, fmt.Sprintf("%02d.%d", tenths%600/10, tenths%10)
	if minutes < 60 {
		return fmt.Sprintf("%d:%s", minutes, rest)
	}
	return fmt.Sprintf("%d:%02d:%s", minutes/60, minutes%60, rest)
}
