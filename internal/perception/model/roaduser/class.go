// Package roaduser turns what an object detector finds into ROAD's agents: it settles rival names,
// drops duplicates, occupants and the camera's own car, and puts riders on their cycles.
package roaduser

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"roadstream/internal/logic/labelset"
)

// Class is a sort of road user, as detectors name them.
type Class int

// The classes. Other is anything that is not a road user.
const (
	Other Class = iota
	Person
	Bicycle // an agent only when a Person rides it
	Motorcycle
	Cyclist // with the bicycle
	Car
	MediumVehicle
	Bus
	LargeVehicle
	EmergencyVehicle
	TrafficLight
	OtherTrafficLight
	numClasses
)

var agentOf = [numClasses]int{
	Person:            labelset.MustIndex("Ped"),
	Bicycle:           labelset.MustIndex("Cyc"),
	Motorcycle:        labelset.MustIndex("Mobike"),
	Cyclist:           labelset.MustIndex("Cyc"),
	Car:               labelset.MustIndex("Car"),
	MediumVehicle:     labelset.MustIndex("MedVeh"),
	Bus:               labelset.MustIndex("Bus"),
	LargeVehicle:      labelset.MustIndex("LarVeh"),
	EmergencyVehicle:  labelset.MustIndex("EmVeh"),
	TrafficLight:      labelset.MustIndex("TL"),
	OtherTrafficLight: labelset.MustIndex("OthTL"),
}

// Agent is the ROAD label of any class but Other.
func (c Class) Agent() int { return agentOf[c] }

// namesOf has the names in COCO, Pascal VOC, BDD100K, Cityscapes, KITTI, Waymo and ROAD, as plain writes them.
var namesOf = [numClasses][]string{
	Person:            {"person", "people", "pedestrian", "ped", "personsitting", "otherperson", "rider"},
	Bicycle:           {"bicycle", "bike"},
	Motorcycle:        {"motorcycle", "motorbike", "motor", "mobike", "motorcyclist", "moped"},
	Cyclist:           {"cyclist", "bicyclist", "cyc"},
	Car:               {"car", "taxi", "suv", "vehicle"},
	MediumVehicle:     {"van", "medveh", "mediumvehicle"},
	Bus:               {"bus"},
	LargeVehicle:      {"truck", "lorry", "larveh", "largevehicle"},
	EmergencyVehicle:  {"ambulance", "firetruck", "fireengine", "policecar", "emveh", "emergencyvehicle"},
	TrafficLight:      {"trafficlight", "trafficsignal", "tl"},
	OtherTrafficLight: {"othtl", "othertrafficlight"},
}

// Classes says which road user each of a detector's class names is.
func Classes(names []string) []Class {
	classes := make([]Class, len(names))
	for i, name := range names {
		classes[i] = named(plain(name))
	}
	hasVans, hasPeople := slices.Contains(classes, MediumVehicle), slices.Contains(classes, Person)
	for i, class := range classes {
		switch {
		case plain(names[i]) == "truck" && !hasVans: // as in COCO, where most trucks are vans
			classes[i] = MediumVehicle
		case class == Bicycle && !hasPeople: // it would never have a rider
			classes[i] = Other
		}
	}
	return classes
}

func named(name string) Class {
	for class, names := range namesOf {
		if slices.Contains(names, name) || slices.Contains(names, strings.TrimSuffix(name, "s")) {
			return Class(class)
		}
	}
	if strings.HasPrefix(name, "trafficlight") { // with its colour
		return TrafficLight
	}
	return Other
}

// plain keeps only a name's letters, in lower case.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return r
	}, strings.ToLower(norm.NFKC.String(name)))
}
