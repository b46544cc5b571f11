package imported

import (
	"fmt"
	"strings"

	"roadstream/internal/perception/model/roaduser"
	"roadstream/internal/perception/nn/onnx"
	"roadstream/rules"
)

// Info describes a model, and what is made of its classes.
type Info struct {
	Name      string   `json:"name"`
	Inputs    []string `json:"inputs"`
	Outputs   []string `json:"outputs"`
	NamesFrom string   `json:"names_from"`
	Used      []Use    `json:"used"`
	Ignored   []string `json:"ignored"`
	Digest    string   `json:"digest"`
}

// Use is a class of the model, and the ROAD agent that it is taken for.
type Use struct {
	Class string `json:"class"`
	Agent string `json:"agent"`
}

func describe(file onnx.File, d *Detector, names []string, source string) Info {
	info := Info{Name: d.family.name + " (ONNX)", Inputs: listed(file.Inputs),
		Outputs: listed(file.Outputs), NamesFrom: source, Ignored: []string{}}
	for i, class := range d.reader.Classes {
		switch {
		case class != roaduser.Other:
			info.Used = append(info.Used, Use{names[i], rules.Name(class.Agent())})
		case names[i] != "":
			info.Ignored = append(info.Ignored, names[i])
		}
	}
	return info
}

func listed(ports []onnx.Port) (list []string) {
	for _, port := range ports {
		list = append(list, port.String())
	}
	return list
}

// Classes says which classes are used and which are ignored, each in one short line.
func (i Info) Classes() (used, ignored string) {
	var uses []string
	for _, use := range i.Used {
		uses = append(uses, use.Class+" as "+use.Agent)
	}
	return strings.Join(uses, ", "), abridged(i.Ignored)
}

func (i Info) String() string {
	used, _ := i.Classes()
	ignored := "none"
	if len(i.Ignored) > 0 {
		ignored = strings.Join(i.Ignored, ", ")
	}
	return fmt.Sprintf("%s\ninputs      %s\noutputs     %s\nnames from  %s\n"+
		"used        %s\nignored     %s\ndigest      %s\n",
		i.Name, strings.Join(i.Inputs, ", "), strings.Join(i.Outputs, ", "), i.NamesFrom, used, ignored, i.Digest)
}

func abridged(names []string) string {
	const most = 8
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
