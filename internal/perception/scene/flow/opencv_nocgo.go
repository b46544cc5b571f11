//go:build !cgo

package flow

// Without cgo no detector opens, so nothing calls these.
const noOpenCV = "flow: this build has no OpenCV"

func lucasKanade(_, _ Gray, _ []Point) []Point { panic(noOpenCV) }

// Corners needs OpenCV.
func Corners(Gray, int) []Point { panic(noOpenCV) }
