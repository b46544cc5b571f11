package release_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roadstream/test/rig"
)

// The baseline has a line for each name that the release's manual shows. The program may lose none of them.
const namesBaseline = "testdata/names.txt"

func TestReleasedNames(t *testing.T) {
	t.Parallel()
	video := rig.Video(t, "camera.mp4", 24)
	names := slices.Concat(namesInHelp(t), variablesOutsideHelp(t, video), namesInARun(t, video))
	if *renew != "" {
		rig.Must(t, os.WriteFile(namesBaseline, []byte(strings.Join(shownInManual(t, *renew, names), "\n")+"\n"), 0o644))
	}
	baseline, err := os.ReadFile(namesBaseline)
	rig.Must(t, err)
	for line := range strings.Lines(string(baseline)) {
		if name := strings.TrimSpace(line); !slices.Contains(names, name) {
			t.Errorf("the release has this, and the program has lost it: %s", name)
		}
	}
}

// shownInManual keeps the names that a user can have learnt. The page on architecture is about the code, and promises nothing.
func shownInManual(t *testing.T, root string, names []string) (shown []string) {
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	rig.Must(t, err)
	manual := rig.Content(filepath.Join(root, "README.md"))
	for _, page := range pages {
		if filepath.Base(page) != "architecture.md" {
			manual += rig.Content(page)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		fields := strings.Fields(name)
		word := fields[len(fields)-1]
		switch fields[0] {
		case "stream":
			word = fields[1]
		case "subject":
			word = strings.Join(strings.Split(word, ".")[:2], ".")
		case "metric":
			word = regexp.MustCompile(`^roadstream_|_(bucket|count|sum)$`).ReplaceAllString(fields[1], "")
		}
		if regexp.MustCompile(regexp.QuoteMeta(word) + `([^\w-]|$)`).MatchString(manual) {
			shown = append(shown, name)
		}
	}
	return shown
}

// matches returns the first group of each match.
func matches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func namesInHelp(t *testing.T) (names []string) {
	for _, command := range matches(`(?m)^  ([a-z]+(?: [a-z]+)*)  `, rig.Run(t, "--help").Stdout.String()) {
		names = append(names, "command "+command)
		help := rig.Run(t, append(strings.Fields(command), "--help")...).Stdout.String()
		for _, flag := range matches(`(?m)^ {2,6}(?:-\w, )?(--[\w-]+)`, help) {
			names = append(names, "flag "+command+" "+flag)
			// The manual says that each flag is also a variable.
			if variable := "$ROADSTREAM_" + strings.ToUpper(strings.ReplaceAll(flag[2:], "-", "_")); strings.Contains(help, variable) {
				names = append(names, "variable "+command+" "+flag)
			}
		}
	}
	return names
}

// variablesOutsideHelp sets each variable so that loading the detector fails, and keeps those that had their effect.
func variablesOutsideHelp(t *testing.T, video string) (names []string) {
	var downloads atomic.Int32
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			downloads.Add(1)
		}
		http.NotFound(w, r)
	}))
	defer hub.Close()
	failure := func(setting string, flags ...string) string {
		command := rig.Command(append([]string{"run", video}, flags...)...)
		// The proxy keeps a program that ignores HF_ENDPOINT off the network.
		command.Env = append(command.Env, "HOME="+t.TempDir(), "XDG_CACHE_HOME=", "HF_HOME=", "HF_HUB_CACHE=", "HF_HUB_OFFLINE=",
			"HF_ENDPOINT="+hub.URL, "HTTPS_PROXY="+hub.URL, "NO_PROXY=", "no_proxy=", setting)
		run := rig.StartCommand(t, command)
		run.Wait()
		return run.Stderr.String()
	}
	keep := func(variable string, hadEffect bool) {
		if hadEffect {
			names = append(names, "variable "+variable)
		}
	}
	failure("HF_HUB_OFFLINE=1")
	keep("HF_HUB_OFFLINE", downloads.Load() == 0)
	place := filepath.Join(t.TempDir(), "chosen")
	for _, variable := range []string{"HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"} {
		keep(variable, strings.Contains(failure(variable+"="+place), place))
	}
	keep("HF_ENDPOINT", downloads.Load() > 0)
	keep("ROADSTREAM_ONNXRUNTIME", strings.Contains(failure("ROADSTREAM_ONNXRUNTIME="+place+".so", "--model", rig.Model(t)), place))
	return names
}

// namesInARun gives a broker work of every kind, since a subject or a metric shows only once it is used.
func namesInARun(t *testing.T, video string) (names []string) {
	_, url := rig.Broker(t)
	conn, err := nats.Connect(url)
	rig.Must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	rig.Must(t, err)

	folder := t.TempDir()
	rig.Run(t, "run", "--nats", url, "--detections", walk(t, "dump", 60), "--out", filepath.Join(folder, "raw.txt"),
		"--watch", rig.File(t, "watch.txt", "rule Anywhere\n  when x >= 0\n"))
	_, err = js.Publish(t.Context(), "road.clips.camera", []byte("not a clip"))
	rig.Must(t, err)
	previews, err := conn.SubscribeSync("road.preview.>")
	rig.Must(t, err, conn.Flush())

	events := filepath.Join(folder, "events.jsonl")
	run := rig.Start(t, "run", video, "--live", "--max-lag", "1m", "--model", rig.Model(t), "--size", rig.Small,
		"--nats", url, "--out", events, "--serve", "127.0.0.1:0", "--metrics", "127.0.0.1:0")
	monitor, page := run.Says(`serving metrics url=(\S+)/metrics`), run.Says(`serving the live page url="([^?]+)/\?token=`)
	// A source that has finished is no longer in every metric.
	for deadline := time.Now().Add(rig.Patience); !strings.Contains(run.Stderr.String(), "the page stays up") && time.Now().Before(deadline); {
		names = append(names, metrics(t, monitor)...)
		time.Sleep(50 * time.Millisecond)
	}
	run.Says("the page stays up")
	if preview, err := previews.NextMsg(5 * time.Second); err == nil {
		names = append(names, "subject "+preview.Subject)
	}
	return slices.Concat(names, namesInBroker(t, js), metrics(t, monitor),
		routes(t, "--metrics", monitor, "/metrics", "/healthz", "/readyz"),
		routes(t, "--serve", page, "/")) // the page's other routes are its own, and may change
}

func namesInBroker(t *testing.T, js jetstream.JetStream) (names []string) {
	streams := js.ListStreams(t.Context())
	for stream := range streams.Info() {
		if bucket, is := strings.CutPrefix(stream.Config.Name, "KV_"); is {
			names = append(names, "bucket "+bucket)
			continue
		}
		for _, subject := range stream.Config.Subjects {
			names = append(names, "stream "+stream.Config.Name+" "+subject)
		}
		handle, err := js.Stream(t.Context(), stream.Config.Name)
		rig.Must(t, err)
		used, err := handle.Info(t.Context(), jetstream.WithSubjectFilter(">"))
		rig.Must(t, err)
		for subject := range used.State.Subjects {
			if strings.Contains(subject, ".dump") {
				names = append(names, "subject "+subject)
			}
		}
	}
	rig.Must(t, streams.Err())
	return names
}

func metrics(t *testing.T, server string) (names []string) {
	_, text := get(t, server+"/metrics")
	for _, sample := range matches(`(?m)^(roadstream_.*) `, text) {
		metric, labels, _ := strings.Cut(sample, "{")
		names = append(names, "metric "+metric)
		for _, label := range matches(`(\w+)="`, labels) {
			names = append(names, "metric "+metric+" "+label)
		}
	}
	return names
}

// routes keeps the paths that get another answer than a path that does not exist.
func routes(t *testing.T, flag, server string, paths ...string) (names []string) {
	const token = "?token=" + rig.Token // which only the page needs
	_, unknown := get(t, server+"/no-such-route"+token)
	for _, path := range paths {
		if status, body := get(t, server+path+token); status == http.StatusOK || body != unknown {
			names = append(names, "route "+flag+" "+path)
		}
	}
	return names
}

func get(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := http.Get(url)
	rig.Must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	rig.Must(t, err)
	return response.StatusCode, string(content)
}
