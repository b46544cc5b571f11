package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/correct"
	"roadstream/rules"
)

func TestJob(t *testing.T) {
	save := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		return path
	}
	const pedestrian = ",00001.jpg,0,0,341,256,0.9,0.9"
	noOthers := strings.Repeat(",0", rules.NumLabels-1) + "\n"
	job := Job{
		Annotations: save("truth.json", `{"db": {"v": {"split_ids": ["val_1"], "numf": 1, "frames": {
			"1": {"annotated": 1, "annos": {"a": {"box": [0, 0, 0.5, 0.5], "agent_ids": [0], "tube_uid": "t"}}}}}},
			"all_agent_labels": ["Ped"], "all_action_labels": ["Xing"], "all_loc_labels": ["xing"]}`),
		Split: "val_1", Detections: save("found.txt", "v"+pedestrian+noOthers), FPS: 12, NeedsWeights: true,
		Status: func(string) {},
		Correction: func(v *rules.Vocabulary) (correct.Options, error) {
			return correct.Options{Rules: v.Default(), Threshold: 0.5}, nil
		},
	}
	r, err := job.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if r.Weights()[0] != 1 || r.Detections != "found.txt" {
		t.Errorf("the one true box was found, but its AP is %v in %s", r.Weights()[0], r.Detections)
	}
	for dump, want := range map[string]string{"": "holds no detections", "other" + pedestrian + noOthers: "no weights can be had"} {
		job.Detections = save("found.txt", dump)
		if _, err := job.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
