package main

import (
	"roadstream/internal/formats/interchange"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/model/classnames"
	"roadstream/internal/store/filter"
	"roadstream/internal/support/usage"
	"roadstream/rules"
)

type sourceSizeFlag struct {
	SourceSize string `setting:"source-size" placeholder:"WxH" help:"The video's size, for MOTChallenge rows and COCO results, which are in its pixels. A COCO dataset gives its own."`
}

// sourceSize returns 0 by 0 if there is none.
func (f sourceSizeFlag) sourceSize() (width, height int, err error) {
	return parseSizeFlag("--source-size", f.SourceSize)
}

// foreignFlags are for detections in other tools' formats.
type foreignFlags struct {
	sourceSizeFlag
	MOTAgent   string `setting:"mot-agent" name:"mot-agent" placeholder:"LABEL" help:"What all the MOTChallenge rows are of, such as car. By default, each row's class, or else pedestrians."`
	FirstClass *int   `setting:"first-class" enum:"0,1" placeholder:"0|1" help:"The number of the first class in the detections: 0 as in YOLO, or 1 as in COCO."`
}

func (f foreignFlags) foreign(classes string) (r interchange.Reading, err error) {
	r.FirstClass = f.FirstClass
	if f.MOTAgent != "" {
		agents, err := filter.Labels(rules.Agent, []string{f.MOTAgent})
		if err != nil || len(agents) != 1 {
			return r, usage.Errorf("--mot-agent must be one of the agents %v, not %q", labelset.Agents.Names(), f.MOTAgent)
		}
		r.Agent = agents[0]
	}
	if classes != "" {
		names, err := classnames.Read(classes)
		if err != nil {
			return r, usage.Errorf("--classes: %w", err)
		}
		r.Classes, r.Numbered = names.List, names.Numbered
	}
	r.Width, r.Height, err = f.sourceSize()
	return r, err
}
