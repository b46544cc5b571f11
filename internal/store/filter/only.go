package filter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/support/usage"
	"roadstream/internal/watch"
	"roadstream/rules"
)

var types = slices.Concat([]event.Type{event.Frame, event.Start, event.Update, event.End}, event.IncidentTypes(),
	[]event.Type{event.Blind, event.BlindCleared, event.Camera, event.Status})

// TypeNames lists every type of event, with commas.
func TypeNames() string {
	return strings.Join(strings.Fields(strings.Trim(fmt.Sprint(types), "[]")), ", ")
}

// Only reads the values of one target's --only flags. They combine as the flags of the events command do.
func Only(conditions []string) (f event.Filter, err error) {
	for _, condition := range conditions {
		if err := addCondition(&f, condition); err != nil {
			return f, usage.Errorf("--only %q: %w", condition, err)
		}
	}
	return f, nil
}

func addCondition(f *event.Filter, condition string) (err error) {
	if condition == "incidents" {
		condition = "type=violation,cleared,alert,alert_cleared"
	}
	key, value, _ := strings.Cut(condition, "=")
	values := strings.Split(value, ",")
	addLabels := func(list *[]string, group rules.Group) error {
		names, err := Labels(group, values)
		if err != nil { // which names a flag of the events command
			return errors.New(strings.TrimPrefix(err.Error(), "--"))
		}
		*list = append(*list, names...)
		return nil
	}
	switch key {
	case "source": // whose name may have commas
		if value != "" {
			f.Sources = append(f.Sources, value)
			return nil
		}
	case "type":
		for _, name := range values {
			kind := event.Type(strings.TrimSpace(name))
			if !slices.Contains(types, kind) {
				return fmt.Errorf("the types are %s", TypeNames())
			}
			f.Types = append(f.Types, kind)
		}
		return nil
	case "severity":
		f.Severity, err = watch.SeverityNamed(value)
		return err
	case "agent":
		return addLabels(&f.Agents, rules.Agent)
	case "action":
		return addLabels(&f.Actions, rules.Action)
	case "location":
		return addLabels(&f.Locations, rules.Location)
	}
	return errors.New("give incidents, severity=LEAST, type=TYPE, source=NAME, agent=LABEL, action=LABEL or location=LABEL")
}
