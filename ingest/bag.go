package ingest

import (
	"bytes"
	"fmt"

	"roadstream/internal/source/card"
	"roadstream/internal/support/output"
)

// refuseBag is nil unless an input is an MCAP file, or a folder of them, which FFmpeg might take for raw video.
func refuseBag(input string, found *card.Contents) error {
	isFolderOfBags := found.Others[".mcap"] > 0 && len(found.Videos) == 0 && !found.HasFrames()
	if !isFolderOfBags && !bytes.HasPrefix(output.Head(input), []byte("\x89MCAP")) {
		return nil
	}
	return fmt.Errorf("%s is an MCAP bag; make a card of it with `roadstream-mcap card BAG --out DIR`, "+
		"from the Python package's extra mcap, and give that folder", input)
}
