package bench

import (
	"math"
	"strings"
	"testing"
)

func TestCapacityTakesTheLowestBound(t *testing.T) {
	speed := func(perSecond, cpu float64) Speed { return Speed{FramesPerSecond: perSecond, CPUPerFrame: cpu} }
	for name, c := range map[string]struct {
		detect, events Speed
		ingest         *Ingestion
		want           Capacity
		says           string
	}{
		"the cores":     {speed(8, 0.49), speed(3000, 0.001), &Ingestion{Speed: speed(200, 0.009)}, Capacity{8.0 / 12, "detect"}, "0, limited by detect. One camera would have 66%"},
		"a slow GPU":    {speed(60, 0.002), speed(3000, 0.001), &Ingestion{Speed: speed(200, 0.007)}, Capacity{5, "detect"}, "5, limited by detect."},
		"a quick GPU":   {speed(900, 0.002), speed(3000, 0.001), &Ingestion{Speed: speed(200, 0.007)}, Capacity{400.0 / 12, "ingest"}, "33, limited by ingest."},
		"a slow disk":   {speed(900, 0.002), speed(120, 0.001), &Ingestion{Speed: speed(100, 0.007)}, Capacity{10, "events"}, "10, limited by correct, tube and sink."},
		"with no video": {speed(900, 0.002), speed(3000, 0.001), nil, Capacity{75, "detect"}, "not measured"},
	} {
		report := Report{Machine: Machine{Cores: 4}, Detect: Detection{Speed: c.detect}, Ingest: c.ingest, Events: c.events}
		if got := report.capacity(); got.LimitedBy != c.want.LimitedBy || math.Abs(got.Cameras-c.want.Cameras) > 1e-9 {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		var table strings.Builder
		if err := report.WriteTable(&table); err != nil || !strings.Contains(table.String(), c.says) {
			t.Errorf("%s: %v; the table lacks %q:\n%s", name, err, c.says, &table)
		}
	}
}
