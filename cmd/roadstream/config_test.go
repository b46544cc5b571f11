package main

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/ingest"
)

// configured parses a command line beside a rig.yaml, and makes the checks that run begins with.
func configured(t *testing.T, text string, arguments ...string) (*runCommand, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("rig.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var cli commands
	if _, err := cli.parse(append([]string{"run", "--config", "rig.yaml"}, arguments...)); err != nil {
		return nil, err
	}
	_, err := cli.Run.ingestOptions(cli.Run.Sources)
	if err == nil {
		_, err = cli.Run.corrector(t.Context())
	}
	return &cli.Run, cli.Run.config.places.locate(err)
}

func mustConfigure(t *testing.T, text string, arguments ...string) *runCommand {
	t.Helper()
	run, err := configured(t, text, arguments...)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

const oneCamera = "sources:\n  - name: front\n    from: /dev/video0\n"

func TestAMistakeNamesItsLine(t *testing.T) {
	t.Setenv("CAMERA_PASSWORD", "hunter22")
	for added, want := range map[string]string{
		"saftey: true":                           `4: unknown key "saftey"; the nearest is "safety"`,
		"outputs: a.jsonl":                       `4: unknown key "outputs"; the nearest is "out"`,
		"    upside_down: true":                  `4: unknown key "upside_down"; the nearest is "upside-down"`,
		"fps: 6\n\nfps: 7":                       "6: fps is already given on line 4",
		"rig: a\n\tfps: 6\nsize: 64x48":          "5: this is not valid YAML",
		"rig: 'a\nfps: 6":                        "4: this is not valid YAML",
		"rig: a\nfps: *missing\nlive: true":      "5: this is not valid YAML",
		"---\nfps: 6":                            "5: this is not valid YAML: a second document",
		"fps: fast":                              "4: --fps: expected a float",
		"fps: [6]":                               "4: fps must be a single value",
		"fps:":                                   "4: fps has no value",
		"traffic: middle":                        "4: traffic must be one of auto,right,left",
		"fps: 6\nthreshold: 2":                   "5: --threshold must be between",
		"replicas: 9":                            "4: --replicas: NATS keeps",
		"    fov: 500\nfov: 90":                  "4: --fov must be 10 to 170",
		"    fov: 90\nfov: 500":                  "5: --fov must be 10 to 170",
		"    kind: rear":                         "4: --camera rear: choose",
		"    certificate: none.pem":              "4: --camera-cert: open none.pem",
		"rules: none.txt":                        "4: ",
		"  - name: front\n    from: /dev/video1": `4: another source is already named "front"`,
		"  - name: rear":                         "4: this source needs a URL",
		"  - rtsp://cam/${CAMERA_PASSWORD}":      "4: give this source a name",
		"nats: nats://a:${UNSET_VARIABLE}@hub":   "4: the environment variable UNSET_VARIABLE is not set",
		"nats: nats://a:${CAMERA_PASSWORD@hub":   "4: write a variable as",
		"rig: ${CAMERA_PASSWORD}":                "4: events show the value of rig",
		"window: ${CAMERA_PASSWORD}":             "4: --window: expected",
		"out:\n  - to: a.jsonl\n    only: wrong": "6: ",
		"out: [a.jsonl, b.db]\nonly: incidents":  "5: with several targets",
	} {
		_, err := configured(t, oneCamera+added+"\n")
		if err == nil {
			t.Errorf("%q: got %v", added, err)
		} else if shown := redactor.Message(err.Error()); !strings.HasPrefix(shown, "rig.yaml:"+want) || strings.Contains(shown, "hunter22") {
			t.Errorf("%q: got %s, want rig.yaml:%s", added, shown, want)
		}
	}
}

func TestTheCommandLineComesFirstAndThenTheEnvironment(t *testing.T) {
	t.Setenv("ROADSTREAM_WINDOW", "6")
	t.Setenv("ROADSTREAM_RIG", "environment")
	text := oneCamera + "rig: file\nwindow: 5\nquality: 80\nsafety: yes\nout:\n  - to: a.jsonl\n    only: incidents\n"
	run := mustConfigure(t, text, "--rig", "line", "--out", "b.jsonl", "/dev/video1")
	got := []any{run.Rig, *run.Window, run.Quality, run.Safety, run.Out, run.Sources}
	if want := []any{"line", 6, "80", true, []string{"b.jsonl"}, []string{"/dev/video1"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !reflect.DeepEqual(run.filters, mustConfigure(t, oneCamera, "--out", "b.jsonl").filters) {
		t.Errorf("the file's filter went to another output: %+v", run.filters)
	}
}

func TestTheExampleKeepsItsSecrets(t *testing.T) {
	example, err := os.ReadFile("../../examples/rig/rig.yaml")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("CAMERA_PASSWORD", "a/b@c\nfps: 1 #")
	t.Setenv("MQTT_PASSWORD", "x")
	run := mustConfigure(t, string(example))
	if want := "front=rtsp://admin:a%2Fb%40c%0Afps%3A%201%20%23@192.0.2.10/stream1"; run.Sources[0] != want || run.FPS != nil {
		t.Errorf("got %q, want %q", run.Sources[0], want)
	}
	if shown := redactor.Message(run.Sources[0] + " " + run.Out[1]); shown != "front=rtsp://192.0.2.10 mqtts://example.org" {
		t.Errorf("they are shown as %s", shown)
	}
	same := mustConfigure(t, oneCamera, "--out", "a.jsonl", "--out", "b.jsonl", "--only", "incidents")
	if !reflect.DeepEqual(run.filters, same.filters) {
		t.Errorf("got the filters %+v, want %+v", run.filters, same.filters)
	}
}

func TestEachCameraHasItsOwnSettings(t *testing.T) {
	run := mustConfigure(t, `rig: van
fps: 10
timezone: UTC
camera: fixed
sources:
  - {name: front, from: /dev/video0, fov: 110, traffic: left, kind: forward}
  - {name: rear, from: /dev/video1, fov: 100, kind: other, upside-down: true, fps: 4, size: 320x240}
  - side=/dev/video2
`, "--fov", "80", "--fov", "rear=60")
	options, _ := run.ingestOptions(run.Sources)
	sources, _, err := ingest.Open(t.Context(), run.Sources, options)
	if err != nil {
		t.Fatal(err)
	}
	for i, own := range []struct {
		settings map[string]string
		flags    string
	}{
		{map[string]string{"fov": "110", "traffic": "left", "camera": "forward", "fps": "10"}, "--fov 110 --traffic left --fps 10"},
		{
			map[string]string{"fov": "60", "camera": "other", "upside-down": "true", "fps": "4", "size": "320x240"},
			"--fov 60 --camera other --upside-down --fps 4 --size 320x240",
		},
		{map[string]string{"fov": "80", "camera": "fixed", "fps": "10"}, "--fov 80 --camera fixed --fps 10"},
	} {
		own.settings["rig"], own.settings["timezone"] = "van", "UTC"
		for _, opened := range [][]*ingest.Source{sources, nil} {
			if got := run.settingsFor(sources[i].Name(), opened); !maps.Equal(got, own.settings) {
				t.Errorf("%s has %v, want %v", sources[i].Name(), got, own.settings)
			}
		}
		alone := mustConfigure(t, oneCamera, strings.Fields(own.flags)...)
		options, _ := alone.ingestOptions(alone.Sources)
		if same, _, err := ingest.Open(t.Context(), alone.Sources, options); err != nil || same[0].Fingerprint() != sources[i].Fingerprint() {
			t.Errorf("%s is not read as with %s: %v", sources[i].Name(), own.flags, err)
		}
	}
	run = mustConfigure(t, oneCamera, "--fov", "frnt=60")
	options, _ = run.ingestOptions(run.Sources)
	if _, _, err := ingest.Open(t.Context(), run.Sources, options); err == nil || !strings.Contains(err.Error(), `--fov names "frnt"`) {
		t.Errorf("a wrong name gives %v", err)
	}
}

func TestOutputsInTheEnvironmentArePartedAtCommas(t *testing.T) {
	for list, want := range map[string][]string{
		"a.jsonl,b.jsonl":                     {"a.jsonl", "b.jsonl"},
		"-, a,b.jsonl":                        {"-", "a,b.jsonl"},
		"a.jsonl,http://h/?ids=1,2,mqtt://h/": {"a.jsonl", "http://h/?ids=1,2", "mqtt://h/"},
		"http://h/a,b.jsonl":                  nil,
	} {
		t.Setenv("ROADSTREAM_OUT", list)
		if run, err := configured(t, oneCamera); (err != nil) != (want == nil) || err == nil && !slices.Equal(run.Out, want) {
			t.Errorf("%s: got %+v, %v", list, run, err)
		}
	}
}

func TestLiveIsRefusedBesideDetections(t *testing.T) {
	if _, err := configured(t, "detections: a.txt\nlive: true\n"); err == nil || !strings.HasPrefix(err.Error(), "rig.yaml:2: ") {
		t.Errorf("got %v", err)
	}
}
