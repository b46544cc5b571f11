package behaviour

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"

	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/textfile"
	"roadstream/internal/support/usage"
	"roadstream/internal/watch"
	"roadstream/sink"
)

// Job learns a watch rule from a user's files.
type Job struct {
	Learner
	File, Nominal string   // the second is optional
	Features      []string // by default, all that File has
	Agent, Source string   // whose tubes to take from events
}

// Learned is a job's outcome.
type Learned struct {
	Discovery
	method   string
	features []string
	rule     watch.Rule // without a formula, unless the discovery holds
	source   string     // of the demonstrations, if they are events
}

// Run reads the files, and looks for a rule.
func (j Job) Run(ctx context.Context) (*Learned, error) {
	l := &Learned{method: j.Method, features: j.Features}
	l.rule.Name = "Learned from " + strings.Join(strings.Fields(filepath.Base(j.File)), "_")
	experts, err := j.read(j.File, l)
	var nominal []Trajectory
	if err == nil && j.Nominal != "" {
		nominal, err = j.read(j.Nominal, l)
	}
	if err != nil {
		return nil, err
	}
	l.Discovery, err = j.Discover(ctx, experts, nominal)
	if l.Holds {
		l.rule.When = l.Rule
	}
	return l, cmp.Or(err, ctx.Err())
}

// read notes whose tubes the demonstrations are, and settles the features if none were chosen.
func (j Job) read(path string, l *Learned) ([]Trajectory, error) {
	var d Demonstrations
	if sink.IsEventsFile(path) {
		agent, err := watch.AgentNamed(j.Agent)
		if err != nil {
			return nil, usage.Errorf("--agent: %w", err)
		}
		var source string
		d, source, err = ReadTubes(eventfile.Read(path), agent, j.Source)
		if err != nil {
			return nil, err
		}
		if path == j.File {
			l.rule.Agents = watch.Choice{{agent}}
		}
		l.source = cmp.Or(l.source, source)
	} else {
		text, err := textfile.Read(path, 256<<20)
		if err != nil {
			return nil, err
		}
		d, err = ReadTable(text, l.features...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if len(l.features) == 0 {
		l.features = d.Features
	}
	paths, err := d.Select(l.features)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	slog.Info("read "+path, "trajectories", len(paths), "features", l.features)
	return paths, nil
}

// Text is a file for --watch, with the evidence in comments. It has only comments if no rule holds.
func (l *Learned) Text() string {
	evidence := fmt.Sprintf("# It fires on %.0f%% of %d held-out demonstrations (%.1f%% of their states), and on %.0f%% of nominal paths (%.1f%%).\n",
		100*l.Fires, l.HeldOut, 100*l.FiresOnStates, 100*l.NominalFires, 100*l.NominalFiresOnStates)
	switch {
	case len(l.Rule) == 0 && !l.Holds:
		return fmt.Sprintf("# No rule was found: the %d demonstrations and their nominal paths visit much the same states.\n", l.Trained)
	case !l.Holds:
		return "# No rule was found. The held-out demonstrations are too few, or too like nominal paths, to bear out the best guess: " +
			l.Rule.Text(l.features, " ") + "\n" + evidence
	}
	text := fmt.Sprintf("# Learned by the %s method from %d demonstrations.\n", l.method, l.Trained) + evidence + l.rule.Text(l.features)
	if l.source != "" {
		text += fmt.Sprintf("# They are of the source %q. To keep the rule to one camera, add a line: source NAME\n", l.source)
	}
	return text
}

// WriteJSON writes the rule and the evidence as one object.
func (l *Learned) WriteJSON(out io.Writer) error {
	return writeJSON(out, map[string]any{
		"rule": l.rule.When.Text(l.features, " "), "best_guess": l.Rule.Text(l.features, " "), "trained": l.Trained, "held_out": l.HeldOut,
		"fires": l.Fires, "fires_on_states": l.FiresOnStates, "nominal_fires": l.NominalFires, "nominal_fires_on_states": l.NominalFiresOnStates,
	})
}
