package wire

// Sighting is what a detector saw in one frame.
type Sighting struct {
	Boxes []Box
	Ego   []float32 // the vehicle's own seven actions, or nil where the model does not score them
}

// Box is one detection.
type Box struct {
	Corners   [4]float32 // x1, y1, x2, y2 as shares of the frame's width and height
	Agentness float32
	Scores    []float32 // the 41 labels in model order; NaN is an unscored label
}
