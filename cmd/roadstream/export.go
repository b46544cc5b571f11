package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"roadstream/event"
	"roadstream/internal/media/footage"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/output"
	"roadstream/internal/support/usage"
	"roadstream/sink"
)

// exportBoxes prints one run in a format of interchange.Boxes.
func (c *eventsCommand) exportBoxes(ctx context.Context, wanted event.Filter) (err error) {
	if len(wanted.Types) > 0 && !slices.Contains(wanted.Types, event.Frame) {
		return usage.Errorf("--format %s is made of the frame events, which --type leaves out", c.Format)
	}
	c.boxes.Format = c.Format
	if c.boxes.Width, c.boxes.Height, err = c.sourceSize(); err != nil {
		return err
	}
	if c.File == "" {
		printer := sink.Print(stdout, c.boxes.Append)
		err = c.serve(ctx, "events", func(b *bus.Bus) error { return c.follow(ctx, b, wanted, printer) })
		return c.endBoxes(nil, cmp.Or(err, printer.Flush()))
	}
	if c.Images != "" {
		c.boxes.SizeOf = imageSize
	}
	var held bytes.Buffer // until it is known that the file has no second run
	unread, err := c.printFile(ctx, wanted, sink.Print(&held, c.boxes.Append))
	if err == nil && c.Images != "" {
		err = c.saveImages(ctx)
	}
	if err != nil {
		return err
	}
	return c.endBoxes(held.Bytes(), unread)
}

func (c *eventsCommand) endBoxes(held []byte, failure error) error {
	text, err := c.boxes.AppendEnd(held, failure == nil)
	if err == nil {
		_, err = stdout.Write(text)
	}
	return cmp.Or(failure, err)
}

// imageSize is that of the pictures that saveImages writes.
func imageSize(setup *event.Setup) (width, height int, err error) {
	if setup == nil || len(setup.Files) == 0 {
		return 0, 0, fmt.Errorf("--images: %w", footage.ErrUnnamed)
	}
	width, height = footage.Fit(setup.Width, setup.Height, setup.PixelAspect, math.MaxInt)
	return width, height, nil
}

// saveImages writes the footage's picture for each frame that was exported.
func (c *eventsCommand) saveImages(ctx context.Context) error {
	const rounding = 1e-3 // of an offset
	images, setup := c.boxes.Images()
	if err := os.MkdirAll(c.Images, 0o755); err != nil || len(images) == 0 {
		return err
	}
	span := footage.Span{From: images[0].Offset, To: math.Inf(1), MaxSide: math.MaxInt, Quality: 95}
	for frame, err := range c.finder().Frames(ctx, setup, span) {
		if err != nil {
			return err
		}
		if frame.Offset < images[0].Offset-rounding {
			continue
		}
		if frame.Offset > images[0].Offset+rounding {
			break
		}
		if err := output.WriteFile(filepath.Join(c.Images, images[0].Name), frame.Image); err != nil {
			return err
		}
		if images = images[1:]; len(images) == 0 {
			return nil
		}
	}
	return fmt.Errorf("the footage has no picture for frame %d, at %.3f s", images[0].Frame, images[0].Offset)
}
