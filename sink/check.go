package sink

import (
	"fmt"
	"slices"

	"roadstream/internal/support/output"
	"roadstream/internal/support/usage"
)

// CheckPaths refuses a target that would replace an input, or share a file with another target.
func CheckPaths(targets, sources []string, inputs ...string) error {
	writers := map[string]string{} // by path
	for _, target := range targets {
		for _, path := range paths(target, sources) {
			path := output.Resolve(path)
			if other, taken := writers[path]; taken && other != target {
				return usage.Errorf("--out %s and --out %s would both write to %s", other, target, path)
			}
			writers[path] = target
			for _, input := range inputs {
				if output.SameFile(input, path) {
					return usage.Errorf("--out %s would replace the input %s", target, input)
				}
			}
		}
	}
	return nil
}

// CheckReplaceable refuses to replace what a camera saw, or to replace events with something else.
func CheckReplaceable(targets, sources []string, rotation Rotation) error {
	for _, target := range targets {
		for _, path := range paths(target, sources) {
			head := output.Head(path)
			switch why := output.MayHideEvents(head); {
			case why != "":
				return usage.Errorf("%s %s; give another --out, or move it away first", path, why)
			case output.IsDatabase(head) && !IsDatabase(path):
				return usage.Errorf("%s holds a database, whatever its name says; give another --out, or move it away first", path)
			case output.HasEvents(head) && !IsEventsFile(path):
				return usage.Errorf("%s holds events, which a dump would replace; give another --out, or move it away first", path)
			}
			if HoldsLiveRun(path, rotation) {
				return fmt.Errorf("%s holds a live run, which cannot be made again, and a run on files would replace it; "+
					"give another --out, or move it away first", path)
			}
		}
	}
	return nil
}

// paths returns the files that a target writes, if any.
func paths(target string, sources []string) (all []string) {
	if !IsFile(target) {
		return nil
	}
	for _, source := range sources {
		all = append(all, PathFor(target, source))
	}
	return slices.Compact(all)
}
