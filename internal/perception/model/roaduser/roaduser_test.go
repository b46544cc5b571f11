package roaduser

import (
	"slices"
	"strings"
	"testing"

	"roadstream/rules"
)

func TestLabelSets(t *testing.T) {
	for names, want := range map[string]string{
		strings.Join(COCO[:12], ","): "- Ped Cyc Car Mobike - Bus - MedVeh - TL -",
		"pedestrian,rider,car,truck,bus,train,motor,bike,traffic light,traffic sign": "Ped Ped Car MedVeh Bus - Mobike Cyc TL -",
		"Car,Van,Truck,Pedestrian,Person_sitting,Cyclist,Tram,Misc,DontCare":         "Car MedVeh LarVeh Ped Ped Cyc - - -",
		"Ped,Car,Cyc,Mobike,MedVeh,LarVeh,Bus,EmVeh,TL,OthTL":                        "Ped Car Cyc Mobike MedVeh LarVeh Bus EmVeh TL OthTL",
		"cars,trafficLight-Red,carrot,bicycle,ｂｕｓ":                                   "Car TL - - Bus",
	} {
		var got []string
		for _, class := range Classes(strings.Split(names, ",")) {
			name := "-"
			if class != Other {
				name = rules.Name(class.Agent())
			}
			got = append(got, name)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %v", names, got)
		}
	}
}

func TestIndependentScoresDoNotAddUp(t *testing.T) {
	r := Reader{Classes: []Class{Car, Bus}, SameObject: 0.7}
	got := r.Detections([]Guess{r.Guess(box{0.2, 0.2, 0.4, 0.4}, []float32{0.9, 0.8})}, 1).Boxes[0]
	if got.Agentness != 0.9 || got.Scores[Car.Agent()] != 0.9 || got.Scores[Bus.Agent()] > 0.5 {
		t.Errorf("got %v", got)
	}
}

func TestCyclistNeedsNoRider(t *testing.T) {
	r := Reader{Classes: []Class{Person, Bicycle, Cyclist}, SameObject: 0.7}
	got := r.Detections([]Guess{r.Guess(box{0.2, 0.2, 0.3, 0.4}, []float32{0, 0, 0.9}), r.Guess(box{0.6, 0.2, 0.7, 0.4}, []float32{0, 0.9, 0})}, 1).Boxes
	if len(got) != 1 || got[0].Corners[0] != 0.2 || got[0].Scores[Cyclist.Agent()] != 0.9 {
		t.Errorf("got %v", got)
	}
}
