package review

import (
	"maps"
	"math"
	"slices"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/verdict"
)

// leastMetres is the distance from which a rate means anything.
const leastMetres = 1000

// Fleet sums up each vehicle and each rule. The page's types.d.ts describes it.
type Fleet struct {
	Vehicles []*Vehicle `json:"vehicles"`
	Rules    []*Rule    `json:"rules"`
}

// Vehicle sums up the drives of one.
type Vehicle struct {
	Name      string   `json:"name"`
	Drives    int      `json:"drives"`
	Seconds   float64  `json:"seconds"`
	Metres    *float64 `json:"metres"`
	Serious   int      `json:"serious"`
	Per100km  *float64 `json:"per100km"`
	Blind     float64  `json:"blind"`
	Unseen    float64  `json:"unseen"`
	Unlocated int      `json:"unlocated"`
	Unwatched int      `json:"unwatched"`

	looksAhead     bool // with one of its cameras, which alone is then counted
	seriousLocated int  // in drives that have a distance
}

// Rule counts the items that broke one, by their verdicts.
type Rule struct {
	Name     string         `json:"name"`
	Severity event.Severity `json:"severity"`
	Items    int            `json:"items"`
	Real     int            `json:"real"`
	False    int            `json:"false"`
	Unsure   int            `json:"unsure"`
}

// Fleet sums up the drives that began in a period.
func (l *Library) Fleet(period Period) (*Fleet, error) {
	placed, err := l.placement()
	if err != nil {
		return nil, err
	}
	all := l.catalogue()
	runs, err := all.Coverage()
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run eventdb.CoveredRun) bool { return !period.holds(run.Began) })
	vehicles, rules, located := vehiclesOf(runs), map[string]*Rule{}, map[string]bool{}
	for _, run := range runs {
		located[run.Run] = run.Located
	}
	err = all.Items(func(item eventdb.Item) bool {
		isLocated, inPeriod := located[item.Run]
		v := vehicles[item.Vehicle]
		if !inPeriod || v == nil {
			return true
		}
		e := placed.entryOf(item)
		for name, severity := range e.Rules {
			if rules[name] == nil {
				rules[name] = &Rule{Name: name, Severity: severity} // the most severe items come first
			}
			rules[name].count(e.verdict)
		}
		if e.Severity.AtLeast(event.High) && e.verdict != verdict.False {
			v.Serious++
			if isLocated {
				v.seriousLocated++
			}
		}
		return true
	})
	for _, v := range vehicles {
		if metres := orZero(v.Metres); metres >= leastMetres {
			v.Per100km = new(float64(v.seriousLocated) / metres * 100_000)
		}
	}
	return &Fleet{byName(vehicles), byName(rules)}, err
}

func vehiclesOf(runs []eventdb.CoveredRun) map[string]*Vehicle {
	vehicles := map[string]*Vehicle{}
	for _, run := range runs {
		if vehicles[run.Vehicle] == nil {
			vehicles[run.Vehicle] = &Vehicle{Name: run.Vehicle}
		}
		vehicles[run.Vehicle].looksAhead = vehicles[run.Vehicle].looksAhead || run.Ahead
	}
	for _, run := range runs {
		v := vehicles[run.Vehicle]
		if v.looksAhead && !run.Ahead {
			continue
		}
		v.Drives, v.Seconds = v.Drives+1, v.Seconds+run.Seconds
		v.Blind, v.Unseen = v.Blind+run.BlindSeconds, v.Unseen+run.Unseen
		if run.Located {
			v.Metres = new(orZero(v.Metres) + math.Round(run.Metres))
		} else {
			v.Unlocated++
		}
		if !run.Watched {
			v.Unwatched++
		}
	}
	return vehicles
}

func (r *Rule) count(given verdict.Verdict) {
	r.Items++
	switch given {
	case verdict.Real:
		r.Real++
	case verdict.False:
		r.False++
	case verdict.Unsure:
		r.Unsure++
	}
}

func byName[T any](named map[string]T) []T {
	values := []T{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		values = append(values, named[name])
	}
	return values
}
