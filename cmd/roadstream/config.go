package main

import (
	"errors"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"roadstream/internal/store/filter"
	"roadstream/internal/support/configfile"
	"roadstream/internal/support/usage"
)

// A config is what the file of --config gives. Its keys are the flags of run, and "sources".
type config struct {
	flags  map[string]*kong.Flag
	values map[string]any // by flag, as kong's resolvers give them
	places places
}

// BeforeResolve reads the file, which gives what neither the command line nor the environment does.
func (c *runCommand) BeforeResolve(parsed *kong.Context) error {
	file := &c.config
	file.flags, file.values = map[string]*kong.Flag{}, map[string]any{}
	for _, flag := range parsed.Flags() {
		file.flags[flag.Name] = flag
	}
	path, _ := parsed.FlagValue(file.flags["config"]).(string)
	if path == "" {
		return nil
	}
	for _, name := range []string{"config", "help", "version"} {
		delete(file.flags, name)
	}
	root, err := configfile.Read(path)
	if err != nil {
		return err
	}
	fields, err := root.Fields(append(slices.Sorted(maps.Keys(file.flags)), "sources")...)
	if err != nil {
		return err
	}
	for _, field := range fields {
		switch key := field.Key(); {
		case key == "sources":
			if !slices.ContainsFunc(parsed.Path, func(step *kong.Path) bool { return step.Positional != nil }) {
				c.Sources, c.own, err = file.sources(field)
			}
		case isGiven(parsed, file.flags[key]):
		case key == "out":
			c.configuredOnly, err = file.outputs(field)
		default:
			err = file.set(field)
		}
		if err != nil {
			return err
		}
	}
	parsed.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		return file.values[flag.Name], nil
	}))
	return nil
}

// isGiven reports whether the command line or the environment has a flag. An empty variable does not count.
func isGiven(parsed *kong.Context, flag *kong.Flag) bool {
	return slices.ContainsFunc(parsed.Path, func(step *kong.Path) bool { return step.Flag == flag }) ||
		slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" })
}

func (c *config) set(field configfile.Value) error {
	flag, items := c.flags[field.Key()], []configfile.Value{field}
	if flag.IsSlice() {
		items = field.Items()
	}
	texts := []any{}
	for _, item := range items {
		text, _, err := c.parse(item, flag)
		if err != nil {
			return err
		}
		texts, c.places = append(texts, text), append(c.places, place{flag.Name, text, item})
	}
	c.values[flag.Name] = texts
	if !flag.IsSlice() {
		c.values[flag.Name] = texts[0]
	}
	return nil
}

// parse reads a value as its flag would.
func (c *config) parse(item configfile.Value, flag *kong.Flag) (text string, value reflect.Value, err error) {
	if text, err = textOf(item, flag.Tag.Has("setting")); err != nil {
		return "", value, err
	}
	if flag.Enum != "" && !flag.EnumMap()[text] {
		return "", value, item.Errorf("%s must be one of %s, not %q", item.Key(), strings.Trim(flag.Enum, ","), text)
	}
	value = reflect.New(flag.Target.Type()).Elem()
	scratch := *flag.Value // which Parse marks as set
	if err := scratch.Parse(kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: text}), value); err != nil {
		return "", value, item.Errorf("%w", err)
	}
	return text, value, nil
}

var secretName = regexp.MustCompile(`(?i)PASS|SECRET|TOKEN|KEY`)

// textOf keeps a value's URL and variables out of every message. A published value is one that events show.
func textOf(item configfile.Value, published bool) (string, error) {
	text, variables, err := item.Text()
	for name, value := range variables {
		if !published {
			redactor = redactor.WithSecret(value, "${"+name+"}")
		} else if secretName.MatchString(name) {
			return "", item.Errorf("events show the value of %s, so it cannot hold the secret %s", item.Key(), name)
		}
	}
	redactor = redactor.With(text)
	return text, err
}

// outputs returns each one's conditions. An output is a target, or has the keys "to" and "only".
func (c *config) outputs(list configfile.Value) (only [][]string, err error) {
	targets := []any{}
	for _, item := range list.Items() {
		fields := []configfile.Value{item}
		if item.HasKeys() {
			if fields, err = item.Fields("to", "only"); err != nil {
				return nil, err
			}
		}
		var target string
		var conditions []string
		for _, field := range fields {
			if field.Key() == "only" {
				conditions, err = conditionsOf(field)
			} else {
				target, err = textOf(field, false)
			}
			if err != nil {
				return nil, err
			}
		}
		if target == "" {
			return nil, item.Errorf("this output needs a target, as in to: events.jsonl")
		}
		targets, only = append(targets, target), append(only, conditions)
		c.places = append(c.places, place{"out", target, item})
	}
	c.values["out"] = targets
	return only, nil
}

func conditionsOf(list configfile.Value) (conditions []string, err error) {
	for _, item := range list.Items() {
		text, err := textOf(item, false)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, text)
		if _, err := filter.Only(conditions); err != nil {
			return nil, item.Errorf("%w", err)
		}
	}
	return conditions, nil
}

// A place is where the file gives a flag a value.
type place struct {
	flag, text string
	configfile.Value
}

type places []place

var (
	flagMention   = regexp.MustCompile(`--([a-z][a-z-]*)`)
	pathOrAddress = regexp.MustCompile(`/.|\.[a-z]|\d{4}$`) // which is in no message by chance
)

// locate adds a line to an error that a flag's own check gave. Such an error names the flag, its value, or both.
func (all places) locate(err error) error {
	if err == nil || errors.As(err, new(configfile.Error)) {
		return err
	}
	message := err.Error()
	var flags []string
	if usage.Is(err) || strings.HasPrefix(message, "--") { // other errors name flags only as hints
		for _, mention := range flagMention.FindAllStringSubmatch(message, -1) {
			flags = append(flags, mention[1])
		}
	}
	var best place
	bestScore := 0
	for _, p := range all {
		score := 0
		if at := slices.Index(flags, p.flag); at >= 0 {
			score = 2 * (len(flags) - at)
		}
		if strings.Contains(message, p.text) && (score > 0 || pathOrAddress.MatchString(p.text)) {
			score++
		}
		if score > bestScore {
			best, bestScore = p, score
		}
	}
	if bestScore == 0 {
		return err
	}
	return best.Locate(err)
}
