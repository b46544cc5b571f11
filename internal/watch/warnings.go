package watch

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/rules"
)

// Warnings points out comparisons that contradict each other, and those that the quantities' ranges decide, as when a rule is in pixels.
func Warnings(all []Rule) (said []string) {
	for _, rule := range all {
		used := usedIn(slices.Concat(rule.When...), Quantities)
		if !rule.NoAgent && rule.needsAgent(Quantities) == "" && overlap(used, []string{"acceleration", "jolt", "locked"}) {
			said = append(said, fmt.Sprintf(`the rule %q flags each agent in view: for one incident of our own car, add the line "agent none"`, rule.Name))
		}
		for _, conjunction := range rule.When {
			for i, a := range conjunction {
				for _, b := range conjunction[:i] {
					if slices.EqualFunc(a.Weights, b.Weights, func(a, b float64) bool { return a == -b }) && a.Bound > -b.Bound {
						said = append(said, fmt.Sprintf("in the rule %q, %s and %s never hold together", rule.Name, b.text(Quantities), a.text(Quantities)))
					}
				}
			}
		}
		for _, l := range slices.Concat(rule.When...) {
			var least, most float64
			why := "lengths are shares of the frame, from 0 to 1"
			for i, weight := range l.Weights {
				switch {
				case weight == 0:
				case Quantities[i] == "acceleration":
					least, most = math.Inf(-1), math.Inf(1)
				case Quantities[i] == "locked":
					why = "locked is 0 or 1"
				case Quantities[i] == "jolt":
					why = "a jolt is a share of the frame's height, from 0 to 1"
				case i >= len(Features):
					weight, why = math.Copysign(math.MaxFloat32, weight), "metres and seconds are never below 0"
				case Features[i] == "speed":
					weight *= 10
				}
				least, most = least+min(weight, 0), most+max(weight, 0)
			}
			if least > l.Bound || most < l.Bound || most == l.Bound && !l.OrEqual {
				said = append(said, fmt.Sprintf("in the rule %q, %s is the same for every box: %s", rule.Name, l.text(Quantities), why))
			}
		}
	}
	return said
}

// Scored is what a run can know.
type Scored struct {
	Labels     []string
	Ego        []string // the vehicle's own actions; its speed comes with them
	Distances  bool     // and times to contact
	Unmeasured []string // quantities that a stored run lacks all the same
}

// Needs returns what a source's rules name and a run does not score, and whether any of them can flag something all the same.
func (f File) Needs(source string, scored Scored) (lacking []string, sees bool) {
	for _, rule := range f.Rules {
		if len(rule.Sources) == 0 || slices.Contains(rule.Sources, source) {
			lacks, blind := rule.lacks(scored)
			lacking, sees = append(lacking, lacks...), sees || !blind
		}
	}
	return lacking, sees
}

// Rules returns the name, digest and severity of each rule.
func (w *Watcher) Rules() []event.WatchRule {
	listed := []event.WatchRule{}
	for _, rule := range w.rules {
		digest := fmt.Sprintf("%.4x", sha256.Sum256([]byte(rule.Text(Quantities))))
		listed = append(listed, event.WatchRule{Name: rule.Name, Digest: digest, Severity: w.severityOf(&rule)})
	}
	return listed
}

// Listed returns the rules as a setup lists them, with all that each names and the run does not score.
func (w *Watcher) Listed(scored Scored) []event.WatchRule {
	listed := w.Rules()
	for i, rule := range w.rules {
		listed[i].Unscored, listed[i].Blind = rule.lacks(scored)
	}
	return listed
}

// Check is Listed, and warns of what is not scored.
func (w *Watcher) Check(source string, scored Scored) []event.WatchRule {
	listed := w.Listed(scored)
	affected := map[string][]string{} // rules, by warning
	for _, rule := range listed {
		outcome := "will never flag that"
		if rule.Blind {
			outcome = "can flag nothing"
		}
		if len(rule.Unscored) > 0 {
			warning := "the run does not score " + words.List(rule.Unscored, "or") + ", so a watch rule " + outcome
			affected[warning] = append(affected[warning], rule.Name)
		}
	}
	for _, warning := range slices.Sorted(maps.Keys(affected)) {
		slog.Warn(warning, "rule", strings.Join(affected[warning], "; "), "source", source)
	}
	return listed
}

// WarnWithoutGPS is for a run that has ended without a fix, which could not be known when it began.
func (w *Watcher) WarnWithoutGPS(source string) {
	for _, rule := range w.rules {
		if slices.Contains(usedIn(slices.Concat(rule.When...), Quantities), "acceleration") {
			slog.Warn("there was no GPS, so a watch rule could not judge the acceleration", "rule", rule.Name, "source", source)
		}
	}
}

func (r *Rule) lacks(scored Scored) (lacks []string, blind bool) {
	lack := func(what string) {
		if !slices.Contains(lacks, what) {
			lacks = append(lacks, what)
		}
	}
	for _, choice := range []Choice{r.Agents, r.Actions, r.Locations, r.From} {
		blind = blind || !choice.allows(scored.Labels...)
		for _, item := range choice {
			if label, _ := rules.Index(item[0]); !overlap(item, scored.Labels) {
				lack(item[0] + " (" + rules.Words(label) + ")")
			}
		}
	}
	if !r.Ego.allows(scored.Ego...) {
		blind = true
	}
	for _, item := range r.Ego {
		switch {
		case len(scored.Ego) == 0:
			lack("ego")
		case !overlap(item, scored.Ego):
			lack(item[0] + " (" + words.Seen(item[0]) + ")")
		}
	}
	possible := len(r.When) == 0
	for _, conjunction := range r.When {
		unknown := scored.unknownIn(conjunction)
		for _, quantity := range unknown {
			lack(quantity)
		}
		possible = possible || len(unknown) == 0
	}
	return lacks, blind || !possible
}

func (s Scored) unknownIn(conjunction []Literal) []string {
	speed := len(s.Ego) > 0
	measured := map[string]bool{
		"distance": s.Distances, "ttc": s.Distances, "miss": s.Distances && speed, "headway": s.Distances && speed,
		"ego_speed": speed, "acceleration": speed, "jolt": speed,
	}
	return slices.DeleteFunc(usedIn(conjunction, Quantities), func(quantity string) bool {
		isMeasured, mayLack := measured[quantity]
		return (isMeasured || !mayLack) && !slices.Contains(s.Unmeasured, quantity)
	})
}
