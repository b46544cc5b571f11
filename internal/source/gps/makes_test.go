package gps

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"roadstream/event"
	"roadstream/internal/media/decode"
)

func TestMain(m *testing.M) {
	decode.RunChild()
	os.Exit(m.Run())
}

func gpsData(from, to int, video string) (text string) {
	for second := from; second <= to; second++ {
		text += fmt.Sprintf("%d,A,%.4f,-1.0,0,1112,0,100,0,%s,0,0,0\r\n", began.Unix()-8*3600+int64(second), usual(float64(second)).Lat, video)
	}
	return text
}

func TestGPSData(t *testing.T) {
	const front, rear = "Normal/Front/NO20260301-120000-000001F.MP4", "Event/Back/EV20260301-120000-000001B.MP4"
	const unnamed = "Normal/Front/NO20260301-093010-000002F.MP4"
	for _, top := range []string{"", ".GPS/"} {
		dir, logged := card(t, front, "", rear, "", unnamed, "",
			top+"GPSData000001.txt", "$V02\n-28801,A,7,7,0,0,0,0,0,"+filepath.Base(front)+",0,0,0\n"+gpsData(0, 1, filepath.Base(front)),
			top+"GPSData000002.txt", "$V02\n"+gpsData(2, 3, filepath.Base(front))+gpsData(4, 20, "0")+"gSeekPos= 99\n   ")
		reader := NewReader(t.Context())
		for _, video := range []string{front, rear} {
			track := reader.Track(Video{Path: filepath.Join(dir, video), Start: began.Add(150 * time.Minute), Duration: 4})
			if expect(t, track, 2.5, usual(2.5)); !track.Start().Equal(began) {
				t.Errorf("%s starts at %v", video, track.Start())
			}
		}
		expect(t, reader.Track(Video{Path: filepath.Join(dir, unnamed), Start: began.Add(10 * time.Second), Duration: 4}), 1, usual(11))
		if logged.Len() > 0 {
			t.Errorf("the log is %q", logged)
		}
	}
}

func TestTeslaTelemetry(t *testing.T) {
	raw, err := exec.Command("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc2=size=64x48:rate=10:duration=2",
		"-preset", "ultrafast", "-x264-params", "aud=1:slices=1", "-f", "h264", "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	const delimiter = "\x00\x00\x00\x01\x09"
	var stream string
	for i, frame := range strings.Split(string(raw), delimiter)[1:] {
		stream += delimiter + frame[:1]
		if i >= 12 { // until then, it is parked
			message := protowire.AppendFixed32([]byte(teslaMark+"\x01\x25"), math.Float32bits(usualSpeed))
			message = protowire.AppendFixed64(append(message, 0x59), math.Float64bits(usual(float64(i)/10).Lat))
			message = protowire.AppendFixed64(append(message, 0x61), math.Float64bits(-1))
			escaped := bytes.ReplaceAll(message, []byte{0, 0}, []byte{0, 0, 3})
			stream += "\x00\x00\x01\x06\x05" + string([]byte{byte(len(message))}) + string(escaped) + "\x80"
		}
		stream += frame[1:]
	}
	dir, logged := card(t, "raw.h264", stream)
	path := filepath.Join(dir, "renamed.mp4")
	if out, err := exec.Command("ffmpeg", "-r", "10", "-i", filepath.Join(dir, "raw.h264"), "-c", "copy", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	track := NewReader(t.Context()).Track(Video{Path: path, Duration: 2})
	expectNone(t, track, 0.1)
	if expect(t, track, 1.55, usual(1.55)); !track.Start().IsZero() || logged.Len() > 0 {
		t.Errorf("it starts at %v, and logs %q", track.Start(), logged)
	}
}

func TestUnsignedDegreesTakeTheirSide(t *testing.T) {
	var answer string
	for i, group := range []string{"Main", "Doc1", "Doc2"} {
		for _, tag := range []string{
			"LatitudeRef: S", "Latitude: 33.5", "LongitudeRef: W", "Longitude: 70.5",
			fmt.Sprint("TimeStamp: 09:30:0", i), fmt.Sprintf("DateTime: 2026:03:01 09:30:0%dZ", i),
		} {
			answer += fmt.Sprintf("[%s] GPS%s\n", group, tag)
		}
	}
	found, err := parseTags(answer)
	if err != nil {
		t.Fatal(err)
	}
	track := found.of(Video{Duration: 3}, "")
	if got := track.At(0); got.Lat != -33.5 || got.Lon != -70.5 || !track.Start().Equal(began) {
		t.Errorf("it starts at %+v, at %v", got, track.Start())
	}
}

func TestATimeLapseHasAPositionOnlyIfTheCarStands(t *testing.T) {
	dir, _ := card(t, "a.mp4", "", "a.gpx", gpx(points(0, 30)), "b.mp4", "", "b.gpx", gpx(point(0, 1, 1, "")+point(30, 1, 1, "")))
	reader, moving := NewReader(t.Context()), filepath.Join(dir, "a.mp4")
	if track := reader.Track(Video{Path: moving, Lapse: true}); track != nil || !strings.Contains(reader.Fault(moving), "time-lapse") {
		t.Errorf("got %v, because %q", track, reader.Fault(moving))
	}
	expect(t, reader.Track(Video{Path: filepath.Join(dir, "b.mp4"), Lapse: true}), 1, event.Position{Lat: 1, Lon: 1})
}

// Viofo's A119 V3 puts its fixes in packets that the stream's tables do not list.
func TestFixesInAnUndeclaredStream(t *testing.T) {
	stream, err := exec.Command("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc2=size=64x48:rate=10:duration=1", "-f", "mpegts", "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	const packetBytes = 188
	var packets []byte
	for second := range uint32(3) {
		packet := []byte{0x47, 0x43, 0x00, 0x10 + byte(second), 0, 0, 1, 0xbf, 0, packetBytes - 10}
		packet, _ = binary.Append(packet, binary.LittleEndian, []uint32{9, 30, second, 26, 3, 1})
		packet, _ = binary.Append(append(packet, "ANW\x00"...), binary.LittleEndian, []float32{5130, 100, 0, 0})
		packets = append(append(packets, packet...), make([]byte, packetBytes-len(packet))...)
	}
	dir, _ := card(t, "a.TS", string(slices.Insert(stream, 3*packetBytes, packets...)))
	expect(t, NewReader(t.Context()).Track(Video{Path: filepath.Join(dir, "a.TS")}), 0.5, event.Position{Lat: 51.5, Lon: -1})
}
