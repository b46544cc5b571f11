package pack_test

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"testing"

	"roadstream/internal/support/pack"
)

type sample struct {
	Name  string `json:"name"`
	Lists [][100]int
	Blob  []byte
}

func TestDeclaredSizesAreNotTrusted(t *testing.T) {
	for name, message := range map[string][]byte{
		"long list":  []byte("\x81\xa5Lists\xdd\x7f\xff\xff\xff"),
		"long blob":  []byte("\x81\xa4Blob\xc6\x7f\xff\xff\xff"),
		"long map":   []byte("\xdf\x7f\xff\xff\xff"),
		"long ext":   []byte("\x81\xa1x\xc9\x7f\xff\xff\xff\x01"),
		"deep lists": append([]byte("\x81\xa1x"), bytes.Repeat([]byte{0x91}, pack.MaxBytes)...),
		"not finite": []byte("\x81\xa1x\xca\x7f\xc0\x00\x00"),
		"many values": append([]byte("\x81\xa1x\xdc\x04\x00"),
			bytes.Repeat(append([]byte("\xdc\x04\x00"), make([]byte, 1024)...), 1024)...),
		"two values": []byte("\x80\x80"),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := pack.Unmarshal(message, new(sample))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 1<<20 {
			t.Errorf("%s: error %v after allocating %d bytes", name, err, allocated)
		}
	}
}

func TestSplitTellsATornMessageFromOneStillComing(t *testing.T) {
	message, err := pack.Marshal(sample{Name: "a", Lists: make([][100]int, 2), Blob: []byte("blob")})
	if err != nil {
		t.Fatal(err)
	}
	for cut := 1; cut < len(message); cut++ {
		if size, _, err := pack.Split(message[:cut], false); size != 0 || err != nil {
			t.Fatalf("%d bytes so far: size %d, %v", cut, size, err)
		}
		if _, _, err := pack.Split(message[:cut], true); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("%d bytes in all: %v", cut, err)
		}
	}
	if size, _, err := pack.Split(append(message, message...), true); size != len(message) || err != nil {
		t.Errorf("two messages: size %d, %v", size, err)
	}
}
