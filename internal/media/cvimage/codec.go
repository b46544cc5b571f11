//go:build cgo

// Package cvimage decodes and resizes images with OpenCV and libjpeg.
package cvimage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // for image.DecodeConfig
	_ "image/png"  // for image.DecodeConfig
	"runtime"

	"gocv.io/x/gocv"

	"roadstream/internal/media/picture"
)

var errDamaged = errors.New("the image is damaged")

// Decode reads a JPEG or PNG image. It is safe for concurrent use.
func Decode(image []byte) (picture.RGB, error) {
	switch header, format, err := check(image); {
	case err != nil:
		return picture.RGB{}, err
	case format == "jpeg":
		return decodeJPEG(image, header.Width, header.Height)
	}
	m, err := DecodeMat(image)
	if err != nil {
		return picture.RGB{}, err
	}
	defer m.Close()
	rgb := gocv.NewMat()
	defer rgb.Close()
	gocv.CvtColor(m, &rgb, gocv.ColorBGRToRGB)
	return fromMat(rgb), nil
}

// DecodeMat is Decode for callers that stay in OpenCV. The result is BGR, and theirs to close.
func DecodeMat(image []byte) (gocv.Mat, error) {
	if _, _, err := check(image); err != nil {
		return gocv.Mat{}, err
	}
	m, err := gocv.IMDecode(image, gocv.IMReadColor)
	if err != nil {
		return gocv.Mat{}, err
	}
	if m.Empty() {
		m.Close()
		return gocv.Mat{}, errDamaged
	}
	return m, nil
}

// Resize scales p to w×h. If p has that size already, it is returned as it is.
func Resize(p picture.RGB, w, h int) picture.RGB {
	if p.Width == w && p.Height == h {
		return p
	}
	// A Go panic can be recovered from; OpenCV's assertion cannot.
	if min(w, h, p.Width, p.Height) < 1 || len(p.Pix) != 3*p.Width*p.Height {
		panic(fmt.Sprintf("cvimage: resizing %d×%d (%d bytes) to %d×%d", p.Width, p.Height, len(p.Pix), w, h))
	}
	src, _ := gocv.NewMatFromBytes(p.Height, p.Width, gocv.MatTypeCV8UC3, p.Pix) // fails only on no bytes
	defer src.Close()
	dst := ResizeMat(src, w, h)
	defer dst.Close()
	runtime.KeepAlive(p.Pix) // src borrows it
	return fromMat(dst)
}

// ResizeMat is Resize for callers that stay in OpenCV. The result is theirs to
// close. Shrinking averages over areas, as the networks were trained on
// antialiased frames. Enlarging is bilinear, since areas would give blocks.
func ResizeMat(src gocv.Mat, w, h int) gocv.Mat {
	interpolation := gocv.InterpolationArea
	if w >= src.Cols() && h >= src.Rows() {
		interpolation = gocv.InterpolationLinear
	}
	dst := gocv.NewMat()
	gocv.Resize(src, &dst, image.Pt(w, h), 0, 0, interpolation)
	return dst
}

func fromMat(m gocv.Mat) picture.RGB {
	return picture.RGB{Width: m.Cols(), Height: m.Rows(), Pix: m.ToBytes()}
}

// check refuses what must not reach OpenCV, which would allocate whatever a
// header asks for, and would make up the missing part of a JPEG.
func check(encoded []byte) (header image.Config, format string, err error) {
	if header, format, err = image.DecodeConfig(bytes.NewReader(encoded)); err != nil {
		return header, format, fmt.Errorf("not a JPEG or PNG image: %w", err)
	}
	err = picture.CheckSize(header.Width, header.Height)
	if err == nil && (format == "jpeg" && !jpegEnds(encoded) || format == "png" && !bytes.Contains(encoded, []byte("IEND"))) {
		err = errors.New("the image is cut short")
	}
	return header, format, err
}

// jpegEnds reports whether the end marker follows the header's segments.
// They are stepped over because a thumbnail in them has an end marker too.
func jpegEnds(jpeg []byte) bool {
	const startOfScan = 0xda
	rest := jpeg[2:]
	for len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan && rest[1] != 0xff {
		rest = rest[min(len(rest), 2+int(binary.BigEndian.Uint16(rest[2:]))):]
	}
	return bytes.Contains(rest, []byte{0xff, 0xd9})
}
