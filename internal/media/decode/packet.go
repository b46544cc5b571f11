package decode

// A Packet is one frame as its source coded it.
type Packet struct {
	Data []byte
	// Offset is when it is shown, on the clock of the frames' offsets. Packets come in the order of decoding.
	Offset float64
	// Key is set on a packet from which decoding can begin.
	Key *Format
	// AfterBreak says that the packet does not follow from the one before it. It is a key packet.
	AfterBreak bool
}

// Format is what a container must say of a series of packets.
type Format struct {
	Picture
	Parameters []byte // the codec's own, such as H.264's parameter sets
}

// Picture is the part of a Format that cannot change within a file.
type Picture struct {
	Codec         int // FFmpeg's id
	Width, Height int
	PixelAspect   float64 // 0 if pixels are square
}
