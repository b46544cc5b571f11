package behaviour

import (
	"cmp"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/watch"
)

// Demonstrations are a user's trajectories.
type Demonstrations struct {
	Features     []string
	Trajectories []Trajectory
}

const (
	maxFeatures     = 16
	minTrajectories = 10
)

var featureName = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)

// ReadTable reads rows of frame, id and features, between commas, semicolons or white space. A header
// names the columns; without one there must be four, and the features are x and y. If some features
// are wanted, the other columns may hold anything. If none are, columns of text are left out.
func ReadTable(text string, wanted ...string) (d Demonstrations, err error) {
	type row struct {
		frame float64
		state State
	}
	table := newTable(text)
	isText, err := table.survey()
	if err != nil {
		return d, err
	}
	var columns []string
	byID, seen := map[string][]row{}, map[string]bool{}
	err = table.each(func(line int, fields []string) (err error) {
		for len(fields) > len(columns) && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		if columns == nil {
			columns, d.Features, err = header(fields, wanted, isText)
			if err != nil {
				return fmt.Errorf("line %d: %w", line, err)
			} else if !isNumber(fields[0]) {
				return nil
			}
		}
		if len(seen) == 0 && isUnits(fields) {
			slog.Info("a row without numbers under the header is left out; no unit is converted", "line", line)
			return nil
		}
		if len(fields) != len(columns) {
			return fmt.Errorf("line %d has %d fields, not %d", line, len(fields), len(columns))
		}
		var r row
		var id string
		for i, field := range fields {
			if columns[i] == "" {
				continue
			}
			if columns[i] == "id" && field != "" {
				id = field
				if number, ok := parseNumber(field); ok { // so that 1 and 1.0 are the same
					id = fmt.Sprint(number)
				}
				continue
			}
			number, err := table.number(field)
			if err != nil {
				return fmt.Errorf("line %d: %s is %.40q; %w", line, columns[i], field, err)
			}
			if columns[i] == "frame" {
				r.frame = number
			} else {
				r.state = append(r.state, number)
			}
		}
		key := fmt.Sprint(id, " ", r.frame)
		if seen[key] {
			return fmt.Errorf("line %d: id %.40s has frame %v twice", line, id, r.frame)
		}
		seen[key] = true
		byID[id] = append(byID[id], r)
		return nil
	})
	if err := cmp.Or(err, table.checkCommas()); err != nil {
		return d, err
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) { // so that the rows' order does not matter
		slices.SortFunc(byID[id], func(a, b row) int { return cmp.Compare(a.frame, b.frame) })
		var path Trajectory
		for _, r := range byID[id] {
			path = append(path, r.state)
		}
		d.Trajectories = append(d.Trajectories, path)
	}
	return d, nil
}

// header gives "" for a column that is not wanted.
func header(fields, wanted []string, isText map[int]bool) (columns, features []string, err error) {
	if isNumber(fields[0]) {
		if len(fields) != 4 {
			return nil, nil, fmt.Errorf("a table without a header has the four columns frame, id, x and y, not %d; add a line that names them", len(fields))
		}
		fields, isText = []string{"frame", "id", "x", "y"}, nil
	}
	for i, field := range fields {
		name := strings.ToLower(field)
		if len(wanted) == 0 && name != "frame" && name != "id" && (isText[i] || name == "") {
			slog.Warn("a column is left out, since it has no numbers or no name", "column", i+1, "name", field)
			columns = append(columns, "")
			continue
		}
		if len(wanted) > 0 && name != "frame" && name != "id" && !slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, name) }) {
			columns = append(columns, "")
			continue
		}
		if !featureName.MatchString(name) || slices.Contains(columns, name) || name == "and" || name == "or" || name == "when" {
			return nil, nil, fmt.Errorf("a column cannot be called %.40q: the header needs different names of letters, digits and underscores", field)
		}
		columns = append(columns, name)
		if name != "frame" && name != "id" {
			features = append(features, name)
		}
	}
	if !slices.Contains(columns, "frame") || !slices.Contains(columns, "id") || len(features) < 1 || len(features) > maxFeatures {
		return nil, nil, fmt.Errorf("the header must name frame, id, and 1 to %d features, with any that --features asks for", maxFeatures)
	}
	return columns, features, nil
}

// ReadTubes gathers the tubes of one agent, with the features that a Watcher gives them. If no source is
// named there must be only one, since another camera's positions mean something else.
func ReadTubes(events iter.Seq2[*event.Event, error], agent, source string) (d Demonstrations, _ string, err error) {
	type tube struct {
		run string
		id  int
	}
	type followed struct {
		watch.Motion
		index int
	}
	tubes, named := map[tube]*followed{}, source != ""
	sources := map[string]bool{}
	for e, err := range events {
		if err != nil {
			return d, "", err
		}
		source = cmp.Or(source, e.Source)
		if e.Source != source && !named {
			return d, "", fmt.Errorf("the events are of %q and %q, whose positions do not compare; give --source", source, e.Source)
		}
		sources[e.Source] = true
		for _, o := range e.Objects {
			if o.Agent != agent || e.Source != source {
				continue
			}
			t := tubes[tube{e.Run, o.Tube}]
			if t == nil {
				t = &followed{index: len(d.Trajectories)}
				tubes[tube{e.Run, o.Tube}], d.Trajectories = t, append(d.Trajectories, nil)
			}
			if state := t.Observe(o.Box, e.Offset); !slices.ContainsFunc(state, math.IsNaN) {
				d.Trajectories[t.index] = append(d.Trajectories[t.index], state)
			}
		}
	}
	if named && !sources[source] {
		return d, "", fmt.Errorf("no events are of the source %q; they are of %q", source, slices.Sorted(maps.Keys(sources)))
	}
	d.Features = watch.Features
	return d, source, nil
}

// Select keeps the named features, and the trajectories that are long enough to bend.
func (d Demonstrations) Select(features []string) (paths []Trajectory, err error) {
	var columns []int
	for _, name := range features {
		column := slices.Index(d.Features, strings.ToLower(name))
		if column < 0 || slices.Contains(columns, column) {
			return nil, fmt.Errorf("%.40q is given twice, or is not one of the features %s", name, strings.Join(d.Features, ", "))
		}
		columns = append(columns, column)
	}
	for _, whole := range d.Trajectories {
		path := make(Trajectory, len(whole))
		for i, state := range whole {
			for _, column := range columns {
				path[i] = append(path[i], state[column])
			}
		}
		if len(path) >= 3 {
			paths = append(paths, path)
		}
	}
	if len(paths) < minTrajectories {
		return nil, fmt.Errorf("learning takes at least %d trajectories of three states or more, and there are %d", minTrajectories, len(paths))
	}
	return paths, nil
}
