package tube

// tube is one agent, followed through the frames.
type tube struct {
	id, firstFrame int
	boxes          int     // how many it has had
	unseen         float64 // seconds since its last box
	unsupported    float64 // seconds since its last labelled box
	motion         motion
	labels         ballot
	last           appearance

	match *sighting // in the current frame only
}

func (t *tube) age(dt float64) {
	t.match = nil
	t.unseen += dt
	t.unsupported += dt
	t.motion.predict(dt)
}

// follow moves the tube to its box in this frame. If the agent has changed for good, it lets go of
// the box, which then starts a tube that inherits the motion.
func (t *tube) follow(s *sighting) {
	t.motion.observe(s.shape)
	t.boxes++
	t.unseen = 0
	if s.labels == 0 {
		return
	}
	t.labels.count(s.labels, t.unsupported)
	t.unsupported = 0
	if t.labels.agentChanged() {
		s.taken, s.heir = false, &t.motion
	}
}

// show makes s the box that events report.
func (t *tube) show(s *sighting) {
	t.labels.elect(s.labels)
	t.last.record(s, t.labels.published)
}

// isOver reports whether the tube should end before its longest gap has passed.
func (t *tube) isOver() bool {
	if t.match != nil {
		return t.labels.agentChanged()
	}
	return t.boxes == 1 && t.unseen > maxFirstGap || t.motion.hasLeft()
}
