package rules_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"roadstream/rules"
)

func TestLabelsAreTheDatasets(t *testing.T) {
	data, err := os.ReadFile("testdata/labels.json")
	if err != nil {
		t.Fatal(err)
	}
	var want map[string][]string
	if err := json.Unmarshal(data, &want); err != nil {
		t.Fatal(err)
	}
	got := map[rules.Group][]string{}
	for label := range rules.NumLabels {
		name := rules.Name(label)
		got[rules.GroupOf(label)] = append(got[rules.GroupOf(label)], name)
		if index, ok := rules.Index(name); !ok || index != label {
			t.Errorf("Index(%s) = %d, %v; want %d", name, index, ok, label)
		}
	}
	for key, names := range map[string][]string{
		"agent_labels": got[rules.Agent], "action_labels": got[rules.Action],
		"loc_labels": got[rules.Location], "av_action_labels": rules.EgoActions(),
	} {
		if !slices.Equal(names, want[key]) {
			t.Errorf("%s = %v, want %v", key, names, want[key])
		}
	}
}

func TestSet(t *testing.T) {
	for _, members := range [][]int{nil, {0}, {7, 8, 40}, {63, 64, rules.MaxLabels - 1}} {
		set := rules.Set{}.With(500)
		for _, label := range members {
			set = set.With(label)
		}
		set = set.Without(500)
		if got := slices.Collect(set.All()); !slices.Equal(got, members) || set.Len() != len(members) {
			t.Errorf("%v holds %v, of length %d", members, got, set.Len())
		}
		for label := -1; label <= rules.MaxLabels; label++ {
			if set.Has(label) != slices.Contains(members, label) {
				t.Errorf("%v: Has(%d) is wrong", members, label)
			}
		}
		data, _ := set.MarshalBinary()
		decoded := rules.Set{}.With(900)
		if err := decoded.UnmarshalBinary(data); err != nil || decoded != set {
			t.Errorf("%v came back as %v, %v", set, decoded, err)
		}
	}
}

func TestSetEncoding(t *testing.T) {
	if data, _ := (rules.Set{}).With(0).With(17).MarshalBinary(); !bytes.Equal(data, []byte{1, 0, 2}) {
		t.Errorf("encoded as %v", data)
	}
	if err := new(rules.Set).UnmarshalBinary(make([]byte, 129)); err == nil {
		t.Error("an oversize set was accepted")
	}
}
