package gps

import (
	"bytes"
	"context"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"roadstream/internal/media/decode"
)

// A Tesla writes an SEI message with each frame, unless it is parked: some Bs, an i, and then a protocol buffer.
const teslaMark = "BBBi\x08"

// The fields of SeiMetadata, in Tesla's dashcam.proto. One that is 0 is left out.
const (
	teslaSpeed     = 4 // m/s
	teslaLatitude  = 11
	teslaLongitude = 12
	teslaHeading   = 13
)

// readTesla returns nil if the video holds no fix.
func readTesla(ctx context.Context, path string) (*log, error) {
	headers, errs := decode.Survey{Paths: []string{path}, UserData: true}.Headers(ctx)
	var fixes []fix
	for _, message := range headers[0].UserData {
		if f, valid := teslaFix(message.Payload); valid && math.Abs(message.Offset) < 1e9 {
			f.at = message.Offset
			fixes = append(fixes, f)
		}
	}
	return syncedLog(fixes), errs[0]
}

func teslaFix(payload []byte) (f fix, valid bool) {
	message, marked := bytes.CutPrefix(bytes.TrimLeft(payload, "B"), []byte("i"))
	if !marked || payload[0] != 'B' {
		return fix{}, false
	}
	values := map[protowire.Number]float64{}
	for len(message) > 0 {
		field, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return fix{}, false
		}
		switch kind { //nolint:exhaustive // the others are of no use
		case protowire.Fixed32Type:
			bits, _ := protowire.ConsumeFixed32(message[size-4:])
			values[field] = float64(math.Float32frombits(bits))
		case protowire.Fixed64Type:
			bits, _ := protowire.ConsumeFixed64(message[size-8:])
			values[field] = math.Float64frombits(bits)
		}
		message = message[size:]
	}
	f = newFix(values[teslaLatitude], values[teslaLongitude])
	f.Speed, f.Heading = math.Abs(values[teslaSpeed]), values[teslaHeading]
	return f, true
}
