package wire

// Preview is one frame's picture, for the live page.
type Preview struct {
	Source, Run string
	Frame       int
	Image       []byte // JPEG or PNG
}
