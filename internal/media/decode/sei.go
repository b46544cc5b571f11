//go:build cgo

package decode

/*
#include <libavformat/avformat.h>
*/
import "C"

import (
	"bytes"
	"encoding/binary"
	"unsafe"
)

const (
	// An encoder's note of its settings is longer, and telemetry is not.
	maxUserDataBytes = 254
	maxUserData      = 1 << 20
	unregistered     = 5 // the type of the SEI message
)

// readUserData reads the first video track of a file such as an MP4, in which each NAL unit follows its length.
func readUserData(file *C.AVFormatContext, busy func()) (all []UserData) {
	stream, data := videoStreams(file)[0], C.av_packet_alloc()
	defer C.av_packet_free(&data)
	var origin float64
	for read, d := 0, newDemuxer(file, nil); len(all) < maxUserData && d.readAny(data); C.av_packet_unref(data) {
		if data.stream_index != stream.index {
			continue
		}
		pts := secondsOf(stream, data.pts, data.dts)
		if read++; read == 1 {
			origin = pts
		}
		packet := unsafe.Slice((*byte)(data.data), data.size)
		if payload := userDataIn(packet, stream.codecpar.codec_id == C.AV_CODEC_ID_HEVC); payload != nil {
			all = append(all, UserData{Offset: pts - origin, Payload: payload})
		}
		if read%aheadPackets == 0 {
			busy()
		}
	}
	return all
}

// userDataIn returns a copy of a packet's first short message, or nil. See 7.3.2.3 of H.264, and 7.3.5 of H.265.
func userDataIn(packet []byte, hevc bool) []byte {
	for len(packet) > 4 {
		size := int(binary.BigEndian.Uint32(packet))
		if packet = packet[4:]; size > len(packet) {
			return nil
		}
		unit := packet[:size]
		packet = packet[size:]
		switch {
		case size < 5:
			continue
		case hevc && unit[0]>>1 == 39:
			unit = unit[2:]
		case !hevc && unit[0]&0x1f == 6:
			unit = unit[1:]
		default:
			continue
		}
		if length := int(unit[1]); unit[0] == unregistered && length <= maxUserDataBytes {
			payload := bytes.ReplaceAll(unit[2:], []byte{0, 0, 3}, []byte{0, 0}) // without emulation prevention
			return payload[:min(length, len(payload))]
		}
	}
	return nil
}
