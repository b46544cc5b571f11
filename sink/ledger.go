package sink

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"roadstream/event"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/output"
)

// A ledger stands in for a file's closed segments, so that they can be moved or deleted at any
// moment. Replacing it is the one step that closes a segment.
type ledger struct {
	ID      string            `json:"id"`      // tells these segments from others that had their names
	Oldest  int               `json:"oldest"`  // all before it are deleted
	Segment int               `json:"segment"` // the open one
	Began   time.Time         `json:"began"`
	Has     map[string]uint64 `json:"has"`            // run to its last seq
	Live    bool              `json:"live,omitempty"` // a live run began in one of them
}

var errLedgerDamaged = errors.New("the list of segments cannot be read")

func ledgerPath(path string) string { return output.WithSuffix(path, ".segments") }

func segmentPath(path string, number int) string {
	extension := filepath.Ext(path)
	return output.WithSuffix(strings.TrimSuffix(path, extension), fmt.Sprintf(".%06d%s", number, extension))
}

func newLedger() ledger {
	return ledger{ID: rand.Text(), Oldest: 1, Segment: 1, Began: time.Now(), Has: map[string]uint64{}}
}

// readLedger returns a zero ledger if there is none.
func readLedger(path string) (l ledger, err error) {
	text, err := os.ReadFile(ledgerPath(path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return l, nil
	case err != nil || json.Unmarshal(text, &l) == nil && l.ID != "" && l.Has != nil:
		return l, err
	case firstSegment(path) > 0 || len(bytes.Trim(text, "\x00")) == 0 || bytes.HasPrefix(text, []byte(`{"id":`)):
		return ledger{}, errLedgerDamaged
	}
	return ledger{}, fmt.Errorf("%s: %w", ledgerPath(path), eventfile.ErrForeign)
}

// rebuildLedger reads the segments that are there, up to the first that is missing.
func rebuildLedger(path string, c codec) ledger {
	l := newLedger()
	l.Oldest = max(firstSegment(path), 1)
	for l.Segment = l.Oldest; exists(segmentPath(path, l.Segment+1)); l.Segment++ {
		eventfile.Search(segmentPath(path, l.Segment), "", func(e *event.Event) {
			l.Has[e.Run], l.Live = max(l.Has[e.Run], e.Seq), l.Live || beginsLiveRun(e)
		})
	}
	l.Live = l.Live || c.holdsLiveRun(segmentPath(path, l.Segment), Rotation{})
	return l
}

var segmentNumber = regexp.MustCompile(`\.(\d{6,})\.\w+$`)

// firstSegment returns the lowest number of a segment that holds events, or 0.
func firstSegment(path string) (first int) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if match := segmentNumber.FindStringSubmatch(entry.Name()); match != nil {
			number, _ := strconv.Atoi(match[1])
			if (first == 0 || number < first) && output.HasEvents(output.Head(segmentPath(path, number))) {
				first = number
			}
		}
	}
	return first
}

func (l ledger) save(path string) error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return output.WriteFile(ledgerPath(path), append(text, '\n'))
}
