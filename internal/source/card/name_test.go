package card

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func (n name) String() string {
	parts := []string{n.camera, n.vehicle}
	if !n.wall.IsZero() {
		parts = append(parts, n.wall.Format("2006-01-02T15:04:05"))
	}
	if n.recording != "" {
		parts = append(parts, fmt.Sprint(n.recording, "#", n.chapter))
	}
	for i, is := range []bool{n.small, n.parking, n.lapse, n.event, n.utc} {
		if is {
			parts = append(parts, []string{"small", "parking", "lapse", "event", "utc"}[i])
		}
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

const at = "2026-03-01T09:30:00"

var names = map[string]string{
	"DCIM/Movie/2026_0301_093000_001F.MP4":                         "front " + at,
	"DCIM/Movie/RO/2026_0301_093000_000123R.MP4":                   "rear " + at + " event",
	"DCIM/Movie/Parking/2026_0301_093000_0001PI.MP4":               "interior " + at + " parking",
	"20260301093000_000123.MP4":                                    at,
	"BlackVue/Record/20260301_093000_NF.mp4":                       "front BlackVue " + at,
	"20260301_093000_ER.mp4":                                       "rear " + at + " event",
	"20260301_093000_RF.mp4":                                       "front " + at,
	"20260301_093000_PFS.mp4":                                      "front " + at + " small parking",
	"RecentClips/2026-03-01_09-30-00-back.mp4":                     "rear " + at,
	"2026-03-01_09-30-00-left_repeater.mp4":                        "left_repeater " + at,
	"SavedClips/2026-03-01_09-31-00/2026-03-01_09-30-00-front.mp4": "front " + at + " event",
	"DCIM/260301_093000_001_FH.MP4":                                "front " + at,
	"PROTECTED/260301_093000_001_RL.MP4":                           "rear " + at + " small event",
	"200301_091000_01_FH.MP4":                                      "front 2020-03-01T09:10:00",
	"evt_rec/EVT_2026_03_01_09_30_00_R.MP4":                        "rear " + at + " event",
	"Normal/Back/NO20260301-093000-000123B.mp4":                    "rear " + at,
	"Lapse/Front/LA20260301-093000-000123.mp4":                     "front " + at + " lapse",
	"20260301_093000_00001_N_C.MP4":                                "c " + at,
	"van 7/2026-03-01/VID_20260301_093000.mp4":                     "van 7 " + at,
	"PXL_20260301_093000123.mp4":                                   at + " utc",
	"20260301T093000Z.mkv":                                         at + " utc",
	"2026-03-01 09.30.00.mov":                                      at,
	"2026-03-01_09-30-00/rear.mp4":                                 "rear " + at,
	"DCIM/100GOPRO/GX020042.MP4":                                   "0042#2",
	"DCIM/101GOPRO/GL020042.LRV":                                   "0042#2 small",
	"GOPR0042.MP4":                                                 "0042#0",
	"GP010042.MP4":                                                 "0042#1",
	"GHAA0043.MP4":                                                 "AA#43",
	"0000001a--3f2b9c1d4e--12/ecamera.hevc":                        "wide 0000001a--3f2b9c1d4e#12",
	"0000001a--3f2b9c1d4e/3/qcamera.ts":                            "front 0000001a--3f2b9c1d4e#3 small",
	"2026-03-01--09-28-00--2/dcamera.hevc":                         "driver " + at + " 2026-03-01--09-28-00#2",
	"DCIM/200video/rear/20260301093000_0060_A.mp4":                 "rear " + at,
	"20260301093000_0060_A.mp4":                                    "rear " + at,
	"rear/20260301_093000_A.mp4":                                   "rear " + at,
	"2026-03-01_09_30_00_b.ts":                                     "rear " + at,
	"Normal/CH1/CH1-20260301-093000.ts":                            "front " + at,
	"Normal/CH2/CH2-20260301-093000.ts":                            "rear " + at,
	"20260301_093000_ch3.mp4":                                      "ch3 " + at,
	"EMR_E/20260301093000_000123A.ts":                              "rear " + at + " event",
	"extra_emer/2026_03_01_093000_02_I.MP4":                        "interior " + at + " event",
	"DCIM/100EVENT/GRMN0045.MP4":                                   "event",
	"march2-drive.mp4":                                             "",
	"FILE0001R.MOV":                                                "rear",
	"rear-end crash.mp4":                                           "",
	"turn_left.mp4":                                                "",
	"GRMN0045.MP4":                                                 "",
	"101112131415.mp4":                                             "",
	"20261301_093000.mp4":                                          "",
	"1772357400.mp4":                                               "",
}

func TestNamesGiveTimeCameraAndKind(t *testing.T) {
	for path, want := range names {
		if got := parseName(root{name: "DCIM"}, path).String(); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestOnlyACamerasFolderGivesAKind(t *testing.T) {
	disk, locked := t.TempDir(), kind{event: true}
	if err := os.MkdirAll(filepath.Join(disk, "card/Normal"), 0o755); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]kind{ // the folder that is given ends at the colon
		"events:20260301_093000_F.mp4":                       {},
		"Saved videos:20260301_093000_F.mp4":                 {},
		"lock:Front/20260301_093000.mp4":                     {},
		"parking:20260301_093000_F.mp4":                      {},
		"saved:DCIM/Movie/20260301_093000_F.mp4":             {},
		"LA:DCIM/Movie/20260301_093000_F.mp4":                {},
		"fleet:small/DCIM/100GOPRO/GX010042.MP4":             {},
		"fleet:manual/Normal/Front/NO20260301-093000F.mp4":   {},
		"fleet:saved/BlackVue/Record/20260301_093000_NF.mp4": {},
		"fleet:events/front_norm/2026_03_01_093000_00_F.MP4": {},
		"fleet:events/van1/20260301_093000_NF.mp4":           {},
		"saved:DCIM/Movie/RO/20260301_093000_F.mp4":          locked,
		"saved:20260301_093000_EF.mp4":                       locked,
		"saved:Normal/EV20260301-093000F.mp4":                locked,
		"card:Event/Front/20260301_093000.mp4":               locked,
		"card:Event/0001/20260301_093000.mp4":                locked,
		"card:DCIM/Event/CamOne/20260301_093000.mp4":         locked,
		"card/Event:20260301_093000_F.mp4":                   locked,
		"DCIM/PROTECTED:260301_093000_001_FH.MP4":            locked,
		"RO:20260301_093000_F.mp4":                           locked,
		"100EVENT:GRMN0045.MP4":                              locked,
		"card/Parking:20260301_093000_F.mp4":                 {parking: true},
	} {
		given, within, _ := strings.Cut(path, ":")
		if got := parseName(rootAt(filepath.Join(disk, given)), within).kind; got != want {
			t.Errorf("%s is %+v, want %+v", path, got, want)
		}
	}
}

func FuzzName(f *testing.F) {
	for path := range names {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		n := parseName(root{name: "DCIM"}, path)
		title := Drive{Segments: []Segment{{name: n}}}.Name()
		if !utf8.ValidString(title) || len(title) > 150 {
			t.Errorf("%q gives the name %q", path, title)
		}
		if !n.wall.IsZero() && (n.wall.Year() < 1970 || n.wall.Year() > 2100) {
			t.Errorf("%q gives the time %v", path, n.wall)
		}
	})
}
