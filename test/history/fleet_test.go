package history

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/media/footage"
	"roadstream/internal/store/eventfile"
	"roadstream/test/rig"
)

// A van's card holds its last few files, each of 24 frames. Its clock is reset after filesUntilReset of them.
const filesOnCard, filesUntilReset, fileFrames = 3, 4, 24

func TestAFleetsDays(t *testing.T) {
	rig.Slow(t)
	liveFleets(t, *firstSeed, 2)
}

func TestSoakAFleetsDays(t *testing.T) {
	rig.Soak(t)
	liveFleets(t, rand.Uint64()>>1, 40)
}

func liveFleets(t *testing.T, first, count uint64) {
	model, files := rig.Model(t), make([]string, 2*filesUntilReset)
	for i := range files {
		files[i] = rig.Noise(t, i)
	}
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			f := &fleet{t: t, random: rand.New(rand.NewPCG(seed, 1)), model: model, files: files, folder: t.TempDir()}
			f.live()
		})
	}
}

// fleet imports one van's card every day, to a database and a webhook, while things go wrong.
type fleet struct {
	t      *testing.T
	random *rand.Rand
	model  string
	files  []string // all that the van films, in order
	folder string
	url    string

	ids     map[string]int // from the ID of any copy to its file
	log     strings.Builder
	unowed  map[string]bool // the runs of imports that left the webhook out
	mutex   sync.Mutex
	token   int  // that the webhook takes
	down    bool // it is
	alerted map[alert]bool
}

type alert struct {
	run         string
	frame, tube int
}

func (f *fleet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var e event.Event
	switch {
	case f.down || json.NewDecoder(r.Body).Decode(&e) != nil:
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Query().Get("token") != fmt.Sprint(f.token):
		w.WriteHeader(http.StatusUnauthorized)
	case e.Object.Tube%5 == 0:
		http.Error(w, fmt.Sprintf("refusal-%s-%d-%d.", e.Run, e.Frame, e.Object.Tube), http.StatusBadRequest)
	default:
		f.alerted[alert{e.Run, e.Frame, e.Object.Tube}] = true
	}
}

// today is one import.
type today struct {
	card   string
	flags  []string
	env    []string
	token  int // -1 leaves the webhook out
	killed bool
}

func (f *fleet) live() {
	server := httptest.NewServer(f)
	defer server.Close()
	f.url, f.ids, f.unowed, f.alerted = server.URL, map[string]int{}, map[string]bool{}, map[alert]bool{}
	mishaps := []func(*today){
		func(d *today) { f.spoil(d, rig.Holed) },
		func(d *today) { f.spoil(d, func(content string) string { return content[:len(content)/2] }) },
		func(d *today) { d.env = rig.ReadErrors(f.t, f.anyFile(d), len(f.files[0])/2) },
		func(d *today) { d.killed = true },
		func(d *today) { d.flags = []string{"--fov", "100", "--redo"} },
		func(*today) { f.down = true },
		func(*today) { f.token++ },
		func(d *today) { d.token = -1 },
		func(*today) { f.prune() },
	}
	// Each mishap comes once, and the days share them out.
	order := f.random.Perm(len(mishaps))
	for filmed := 2; filmed <= len(f.files); filmed += 2 {
		d := today{card: f.card(max(filmed-filesOnCard, 0), filmed), token: f.token}
		f.mutex.Lock()
		f.down = false
		count := (len(order)*2 + len(f.files) - filmed + 1) / (len(f.files) - filmed + 2)
		for _, i := range order[:count] {
			mishaps[i](&d)
		}
		f.mutex.Unlock()
		f.t.Log("day", filmed/2, "has the mishaps", order[:count])
		order = order[count:]
		f.importCard(d)
	}
	// Good copies of everything turn up, from before the clock was reset and after.
	f.mutex.Lock()
	f.down = false
	f.mutex.Unlock()
	for first := 0; first < len(f.files); first += filesUntilReset {
		f.importCard(today{card: f.card(first, first+filesUntilReset), token: f.token})
	}
	f.importCard(today{card: f.card(0, filesUntilReset), token: f.token}).Exits(0)
	f.checkFootage()
	f.checkAlerts()
}

// card is mounted in a new place each day. A file from after the reset overwrites none, as it is in another folder.
func (f *fleet) card(first, end int) string {
	card := f.t.TempDir()
	for i := first; i < end; i++ {
		name := fmt.Sprintf("%d/2026_0301_0900%02d_F.MP4", 100+i/filesUntilReset, i%filesUntilReset*2)
		f.write(filepath.Join(card, name), f.files[i], i)
	}
	return card
}

func (f *fleet) write(path, content string, file int) {
	rig.Must(f.t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	id, err := footage.ID(path)
	rig.Must(f.t, err)
	f.ids[id] = file
}

func (f *fleet) anyFile(d *today) string {
	paths, _ := filepath.Glob(d.card + "/*/*")
	return pick(f.random, paths)
}

func (f *fleet) spoil(d *today, copyBadly func(string) string) {
	path := f.anyFile(d)
	id, _ := footage.ID(path)
	f.write(path, copyBadly(rig.Content(path)), f.ids[id])
}

func (f *fleet) database() string { return filepath.Join(f.folder, "fleet.sqlite") }

func (f *fleet) prune() {
	if rig.Content(f.database()) != "" {
		rig.Run(f.t, "prune", f.database(), "--older-than", "0d", "--yes")
	}
}

func (f *fleet) importCard(d today) *rig.Process {
	arguments := append([]string{
		"run", d.card, "--append", "--out", f.database(), "--model", f.model, "--size", rig.Tiny, "--fps", "3", "--min-tube", "0",
		"--threshold", rig.Threshold, "--watch", rig.File(f.t, "watch.txt", "rule Present\n  when x >= 0\n"),
	}, d.flags...)
	if d.token >= 0 {
		arguments = append(arguments, "--out", fmt.Sprint(f.url, "?token=", d.token), "--only", "type=violation", "--webhook-give-up", "100ms")
	}
	before := f.runs()
	command := rig.Command(arguments...)
	command.Env = append(command.Env, d.env...)
	try := rig.StartCommand(f.t, command)
	if d.killed {
		begun := regexp.MustCompile(`frame \d+ of`)
		rig.Await(f.t, "the import to begin", func() bool { return try.Exited() || begun.MatchString(try.Stderr.String()) })
		time.Sleep(time.Duration(f.random.IntN(300)) * time.Millisecond)
		try.Kill()
	}
	f.t.Log("exit status", try.Wait())
	f.log.WriteString(try.Stderr.String())
	for run := range f.runs() {
		f.unowed[run] = f.unowed[run] || d.token < 0 && before[run] == nil
	}
	return try
}

func (f *fleet) runs() map[string][]*event.Event {
	runs := map[string][]*event.Event{}
	if rig.Content(f.database()) == "" {
		return runs
	}
	for e, err := range eventfile.Read(f.database()) {
		rig.Must(f.t, err)
		runs[e.Run] = append(runs[e.Run], e)
	}
	return runs
}

// checkFootage requires each file in one run, with no gap, and with all its frames unless they are pruned.
func (f *fleet) checkFootage() {
	stored := make([]int, len(f.files))
	for _, events := range f.runs() {
		setup, end := events[0].Setup, events[len(events)-1]
		if !setup.IsPruned() {
			rig.Sound(f.t, events)
		}
		for _, file := range setup.Files {
			if file.FirstFrame > end.Frame {
				continue
			}
			content, _, _ := strings.Cut(file.ID, "-")
			stored[f.ids[content]]++
			within := rig.Where(events, func(e *event.Event) bool {
				return e.Frame >= file.FirstFrame && e.Frame < file.FirstFrame+fileFrames
			})
			frames := len(rig.OfType(within, event.Frame))
			if frames != fileFrames/4 && !setup.IsPruned() || slices.ContainsFunc(within, func(e *event.Event) bool { return e.State == event.Gap }) {
				f.t.Errorf("run %s has %d frames of file %d, or a gap in it", end.Run, frames, f.ids[content])
			}
		}
	}
	if slices.ContainsFunc(stored, func(times int) bool { return times != 1 }) {
		f.t.Errorf("the files are stored %v times", stored)
	}
}

func (f *fleet) checkAlerts() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	owed := 0
	for run, events := range f.runs() {
		for _, e := range rig.OfType(events, event.Violation) {
			if f.unowed[run] {
				break
			}
			owed++
			reported := strings.Contains(f.log.String(), fmt.Sprintf("refusal-%s-%d-%d.", run, e.Frame, e.Object.Tube))
			if !f.alerted[alert{run, e.Frame, e.Object.Tube}] && !reported {
				f.t.Fatalf("the alert %+v was neither delivered nor reported", e)
			}
		}
	}
	if f.t.Log(owed, "alerts"); owed == 0 {
		f.t.Error("no alert was owed")
	}
}
