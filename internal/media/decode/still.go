//go:build cgo

package decode

import "gocv.io/x/gocv"

const (
	// settleTime is for how many seconds nothing must move before a picture is held. Without it, slow motion would
	// come in steps.
	settleTime = 0.5
	// longestHold, in seconds, bounds how late a change is seen that is too faint to count as motion.
	longestHold = 5
	// leastChange is the difference in level, in the brightness or colour of any 4×4 pixels, that counts as motion.
	leastChange = 12
	// footShare is the part of the picture, from the bottom, where cameras write the time. A clock changes once a second,
	// so only a change in two frames running counts as motion there.
	footShare = 0.1
)

// A holder repeats one image for as long as nothing moves, so that a detector need look at it only once.
type holder struct {
	holding bool
	offset  float64 // of the image that later ones are compared with
	image   []byte
	body    []byte // its thumbnail, above the foot

	foot        []byte // that of the last frame
	footChanged bool
}

// hold takes each sampled frame's JPEG in turn, and returns the one to send.
func (h *holder) hold(offset float64, image []byte) []byte {
	if !h.holding && h.image != nil && offset < h.offset+settleTime {
		return image
	}
	body, foot := thumbnailOf(image)
	footChanged := h.holding && !alike(foot, h.foot)
	still := alike(body, h.body) && (!footChanged || !h.footChanged)
	if !still || !h.holding || offset >= h.offset+longestHold {
		h.holding, h.offset, h.image, h.body = still, offset, image, body
	}
	h.foot, h.footChanged = foot, footChanged
	return h.image
}

// thumbnailOf averages 4×4 pixels, which takes away most of a sensor's noise.
func thumbnailOf(image []byte) (body, foot []byte) {
	m, _ := gocv.IMDecode(image, gocv.IMReadReducedColor4) // the image is our own
	defer m.Close()
	gocv.CvtColor(m, &m, gocv.ColorBGRToYCrCb) // since red and blue magnify the noise in colour
	pixels, split := m.ToBytes(), 3*m.Cols()*scaled(m.Rows(), 1-footShare)
	return pixels[:split], pixels[split:]
}

func alike(a, b []byte) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if max(a[i], b[i])-min(a[i], b[i]) >= leastChange {
			return false
		}
	}
	return true
}
