package roaduser

// kind is a group of classes that compete to name the same object.
type kind int

const (
	people kind = iota
	cycles
	vehicles
	lights
)

var classesOf = [...][]Class{
	people:   {Person},
	cycles:   {Bicycle, Motorcycle, Cyclist},
	vehicles: {Car, MediumVehicle, Bus, LargeVehicle, EmergencyVehicle},
	lights:   {TrafficLight, OtherTrafficLight},
}

const (
	minScore  = 0.05 // weaker objects are dropped
	confident = 0.5
)

// object is something on the road, in a detector's terms.
type object struct {
	box           box
	kind          kind
	class         Class // the likeliest of its kind
	score         float32
	probabilities [numClasses]float32 // of each class of its kind; they sum to score
}

// likeliest reads a guess as the kind with the highest score.
func (r Reader) likeliest(guess Guess) (best object) {
	for k, members := range classesOf {
		candidate := object{kind: kind(k), class: members[0], box: guess.Box.Clipped()}
		for _, c := range members {
			candidate.probabilities[c] = guess.Scores[c]
			candidate.score += guess.Scores[c]
			if guess.Scores[c] > guess.Scores[candidate.class] {
				candidate.class = c
			}
		}
		if !r.Exclusive && candidate.score > 0 {
			candidate.rescore(guess.Scores[candidate.class])
		}
		candidate.score = min(candidate.score, 1)
		if candidate.score > best.score {
			best = candidate
		}
	}
	return best
}

func (o *object) rescore(score float32) {
	for c := range o.probabilities {
		o.probabilities[c] *= score / o.score
	}
	o.score = score
}
