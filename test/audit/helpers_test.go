package audit_test

import (
	"path/filepath"
	"strings"
	"testing"

	"roadstream/rules"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var weights = filepath.Join(rig.Root(), "correct/testdata/ap-i3d-val3.json")

// prints runs roadstream to an exit status, and returns its standard output.
func prints(t *testing.T, status int, arguments ...string) string {
	t.Helper()
	p := rig.Start(t, arguments...)
	p.Exits(status)
	return p.Stdout.String()
}

func refuses(t *testing.T, status int, want string, arguments ...string) {
	t.Helper()
	p := rig.Start(t, arguments...)
	p.Exits(status)
	contains(t, p.Stderr.String(), want)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// line returns a dump's line in which every score is 0.010, but for those given as name and text.
func line(video, frame string, scores ...string) string {
	fields := strings.Fields(strings.Repeat("0.010 ", rules.NumLabels))
	for i := 0; i < len(scores); i += 2 {
		label, _ := rules.Index(scores[i])
		fields[label] = scores[i+1]
	}
	return video + "," + frame + ",0.0,128,341.00,512,0.9," + strings.Join(fields, ",") + ",\n"
}

// savings returns a text in each way that people save one.
func savings(text, header string) map[string]string {
	return map[string]string{
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"BOM":              "\ufeff" + text,
		"blank lines":      "\n" + strings.ReplaceAll(text, "\n", "\n \n"),
		"header":           header + text,
		"spaces":           strings.NewReplacer(",", " , ", " ", "  ", "\n", " \n ").Replace(text),
		"no final newline": strings.TrimSuffix(text, "\n"),
	}
}
