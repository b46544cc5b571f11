package main

import (
	"roadstream/internal/formats/interchange"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/model/imported"
	"roadstream/internal/store/filter"
	"roadstream/internal/support/usage"
	"roadstream/rules"
)

type sourceSizeFlag struct {
	SourceSize string `setting:"source-size" placeholder:"WxH" help:"The video's size, for MOTChallenge rows and COCO results, which are in its pixels."`
}

// sourceSize returns 0 by 0 if there is none.
func (f sourceSizeFlag) sourceSize() (width, height int, err error) {
	return parseSizeFlag("--source-size", f.SourceSize)
}

// foreignFlags are for detections in other tools' formats.
type foreignFlags struct {
	sourceSizeFlag
	MOTAgent string `setting:"mot-agent" name:"mot-agent" default:"pedestrian" placeholder:"LABEL" help:"What the MOTChallenge rows are of, such as car. By default, pedestrians."`
}

func (f foreignFlags) foreign(classes string) (r interchange.Reading, err error) {
	agents, err := filter.Labels(rules.Agent, []string{f.MOTAgent})
	if err != nil || len(agents) != 1 {
		return r, usage.Errorf("--mot-agent must be one of the agents %v, not %q", labelset.Agents.Names(), f.MOTAgent)
	}
	r.Agent = labelset.MustIndex(agents[0])
	if classes != "" {
		r.Classes, err = imported.ReadNames(classes)
		if err != nil {
			return r, usage.Errorf("--classes: %w", err)
		}
	}
	r.Width, r.Height, err = f.sourceSize()
	return r, err
}
