package tube

import "roadstream/internal/logic/labelset"

// families are the agents that detectors confuse: a van is a car in one frame and a lorry in the next.
var families = []labelset.Mask{
	maskOf("Car", "MedVeh", "LarVeh", "Bus", "EmVeh"),
	maskOf("Cyc", "Mobike"),
	maskOf("TL", "OthTL"),
}

func maskOf(names ...string) (m labelset.Mask) {
	for _, name := range names {
		m |= 1 << labelset.MustIndex(name)
	}
	return m
}

// kinOf returns the agent of a set of labels, and those that it may be mistaken for.
func kinOf(labels labelset.Mask) labelset.Mask {
	for _, family := range families {
		if labels&family != 0 {
			return family
		}
	}
	return labels & labelset.Agents
}
