//go:build cgo

package render

import (
	"bytes"
	"errors"
	"iter"

	"gocv.io/x/gocv"

	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/decode"
)

// encode draws on frames, and writes them as H.264 that begins with the first.
func encode(path string, fps float64, sceneAt func(decode.Frame) scene, frames iter.Seq2[decode.Frame, error]) (written int, err error) {
	var writer *gocv.VideoWriter
	var began float64
	shown := gocv.NewMat()
	defer func() { shown.Close() }()
	for frame, err := range frames {
		if err != nil {
			return 0, err
		}
		// The result has one rate. So where the footage's varies, or it has a hole, frames are held or dropped.
		for ; writer != nil && float64(written) < (frame.Offset-began)*fps-0.5; written++ {
			_ = writer.Write(shown) // always nil
		}
		canvas, err := cvimage.DecodeMat(frame.Image)
		if err != nil {
			return 0, err
		}
		shown.Close()
		shown = canvas
		if err := draw(&shown, sceneAt(frame)); err != nil {
			return 0, err
		}
		if writer == nil {
			began = frame.Offset
			writer, err = gocv.VideoWriterFile(path, "avc1", fps, shown.Cols(), shown.Rows(), true)
			if err != nil {
				return 0, err
			}
			defer writer.Close()
			if !writer.IsOpened() {
				return 0, errors.New("this system's OpenCV cannot write H.264")
			}
		}
	}
	if writer == nil {
		return 0, nil
	}
	return written + 1, writer.Write(shown)
}

// drawOn returns a JPEG with a scene drawn on it.
func drawOn(image []byte, s scene) ([]byte, error) {
	canvas, err := cvimage.DecodeMat(image)
	if err != nil {
		return nil, err
	}
	defer canvas.Close()
	if err := draw(&canvas, s); err != nil {
		return nil, err
	}
	encoded, err := gocv.IMEncodeWithParams(gocv.JPEGFileExt, canvas, []int{gocv.IMWriteJpegQuality, 90})
	if err != nil {
		return nil, err
	}
	defer encoded.Close()
	return bytes.Clone(encoded.GetBytes()), nil
}
