package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"roadstream/ingest"
)

// formatVersion changes only if a key of the JSON goes, or comes to mean something else.
const formatVersion = 1

// Report is all the measurements.
type Report struct {
	Machine   Machine    `json:"machine"`
	PeakFLOPS float64    `json:"peak_flops"` // on the detector's device
	Detect    Detection  `json:"detect"`
	Ingest    *Ingestion `json:"ingest"` // nil if there was no video
	Events    Speed      `json:"events"`
}

// WriteJSON writes the report as one object.
func (r Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Version int `json:"v"`
		Report
		Capacity
	}{formatVersion, r, r.capacity()})
}

var stageNames = map[string]string{"detect": "detect", "ingest": "ingest", "events": "correct, tube and sink"}

// WriteTable writes the report for a reader.
func (r Report) WriteTable(w io.Writer) error {
	var text strings.Builder
	d := r.Detect
	fmt.Fprintf(&text, "Machine   %s, %d cores\n", r.Machine.Processor, r.Machine.Cores)
	fmt.Fprintf(&text, "Peak      %s in float32, on %s\n", humanize.SIWithDigits(r.PeakFLOPS, 1, "FLOP/s"), d.Device)
	fmt.Fprintf(&text, "Detector  %s, %s", strings.Replace(d.Name, " in "+d.Precision, "", 1), d.Precision)
	if d.Untrained {
		text.WriteString("; seeded and untrained: it detects nothing real")
	}
	fmt.Fprintf(&text, "\n          ready in %.1f s, first clip in %.2f s, peak memory %s\n\n",
		d.SecondsToReady, d.FirstClipSeconds, humanize.Bytes(d.PeakMemory))

	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(stage string, s Speed, note string) {
		fmt.Fprintf(table, "%s\t%8.1f\t%12.2f\t%s\n", stageNames[stage], s.FramesPerSecond, 1000*s.CPUPerFrame, note)
	}
	fmt.Fprintln(table, "Stage\tFrames/s\tCPU ms/frame\tNotes")
	switch in := r.Ingest; {
	case in == nil:
		fmt.Fprintln(table, "ingest\t\t\tnot measured, and not counted below: install ffmpeg, or give --video")
	case in.FFmpeg == nil:
		row("ingest", in.Speed, in.Video+"; install ffmpeg to compare")
	default:
		row("ingest", in.Speed, fmt.Sprintf("%s; %.2f of ffmpeg's %.0f frames/s", in.Video, in.Ratio, in.FFmpeg.FramesPerSecond))
	}
	row("detect", d.Speed, fmt.Sprintf("%.3g s a clip at %d×%d, stride %d, %d in flight", d.SecondsPerClip, width, height, d.Stride, d.InFlight))
	row("events", r.Events, fmt.Sprintf("%d boxes a frame", boxesPerFrame))
	_ = table.Flush() // a Builder does not fail

	fmt.Fprintf(&text, "\n%s\n", r.capacity().sentence())
	_, err := io.WriteString(w, text.String())
	return err
}

func (c Capacity) sentence() string {
	limit := stageNames[c.LimitedBy]
	if c.Cameras < 1 {
		return fmt.Sprintf("Cameras at %d frames/s: 0, limited by %s. One camera would have %.0f%% of its frames looked at.",
			ingest.DefaultFPS, limit, math.Floor(100*c.Cameras))
	}
	return fmt.Sprintf("Cameras at %d frames/s: %.0f, limited by %s.", ingest.DefaultFPS, math.Floor(c.Cameras), limit)
}

// Capacity is how many cameras at 12 frames/s a machine can carry without shedding.
type Capacity struct {
	Cameras   float64 `json:"cameras"`
	LimitedBy string  `json:"limited_by"` // the key of a stage in the report
}

// capacity takes the lowest of three bounds: the cores, which all the stages share, and the own
// pace of detect and of the stages after it. Ingest has no pace of its own, as each camera gets a process.
func (r Report) capacity() Capacity {
	type share struct {
		stage string
		Speed
	}
	shares := []share{{"detect", r.Detect.Speed}, {"events", r.Events}}
	slowest := slices.MinFunc(shares, func(a, b share) int { return cmp.Compare(a.FramesPerSecond, b.FramesPerSecond) })
	if r.Ingest != nil {
		shares = append(shares, share{"ingest", r.Ingest.Speed})
	}
	var cost float64
	for _, s := range shares {
		cost += s.CPUPerFrame
	}
	if together := float64(r.Machine.Cores) / cost; together < slowest.FramesPerSecond {
		dearest := slices.MaxFunc(shares, func(a, b share) int { return cmp.Compare(a.CPUPerFrame, b.CPUPerFrame) })
		return Capacity{together / ingest.DefaultFPS, dearest.stage}
	}
	return Capacity{slowest.FramesPerSecond / ingest.DefaultFPS, slowest.stage}
}
