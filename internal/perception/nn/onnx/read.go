package onnx

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// File is what a model says of itself.
type File struct {
	Bytes           []byte
	Producer        string
	Inputs, Outputs []Port
	Metadata        map[string]string
	Weights         map[string]int // the first side of each, by name
	ExternalWeights bool           // some lie in another file
}

// Port is an input or an output.
type Port struct {
	Name  string
	Type  Type
	Shape []int // 0 is a side that is left open
}

var typeNames = map[Type]string{Float: "float32", Uint8: "uint8", Int8: "int8", Int32: "int32", Int64: "int64", Bool: "bool", Half: "float16"}

func (p Port) String() string {
	sides := make([]string, len(p.Shape))
	for i, side := range p.Shape {
		sides[i] = "?"
		if side > 0 {
			sides[i] = fmt.Sprint(side)
		}
	}
	kind, known := typeNames[p.Type]
	if !known {
		kind = fmt.Sprint("type ", int(p.Type))
	}
	return fmt.Sprintf("%s (%s)", p.Name, strings.TrimSpace(kind+" "+strings.Join(sides, "×")))
}

// Read reads a ModelProto's declarations, and keeps content. Field numbers are those of onnx.proto.
func Read(content []byte) (File, error) {
	model := message(content)
	graph := model.last(7)
	file := File{Bytes: content, Producer: string(model.last(2)), Metadata: map[string]string{}, Weights: map[string]int{}}
	for _, entry := range model.all(14) {
		file.Metadata[string(entry.last(1))] = string(entry.last(2))
	}
	for _, tensor := range graph.all(5) {
		sides := append(tensor.all(1), nil) // a scalar has none
		file.Weights[string(tensor.last(8))] = sides[0].integer()
		file.ExternalWeights = file.ExternalWeights || tensor.last(14).integer() == 1
	}
	for _, input := range graph.all(11) {
		port := readPort(input)
		if _, isWeight := file.Weights[port.Name]; !isWeight { // older files list their weights as inputs
			file.Inputs = append(file.Inputs, port)
		}
	}
	for _, output := range graph.all(12) {
		file.Outputs = append(file.Outputs, readPort(output))
	}
	if len(file.Inputs) == 0 || len(file.Outputs) == 0 {
		return File{}, errors.New("it is not an ONNX model, or it is cut short")
	}
	return file, nil
}

func readPort(info message) Port {
	tensor := info.last(2).last(1)
	port := Port{Name: string(info.last(1)), Type: Type(tensor.last(1).integer())}
	for _, dim := range tensor.last(2).all(1) {
		port.Shape = append(port.Shape, max(dim.last(1).integer(), 0))
	}
	return port
}

// Model returns a model that takes the file's inputs, and gives these of its outputs as float32.
// Casts are appended to the file, since protobuf merges a second graph into the first.
func (f File) Model(outputs ...Port) Model {
	model := Model{Bytes: f.Bytes}
	for _, input := range f.Inputs {
		model.Inputs = append(model.Inputs, input.Name)
	}
	var casts message
	for _, output := range outputs {
		name := Value(output.Name)
		if output.Type != Float {
			cast := node{"Cast", []Value{name}, name + ".float32", Attrs{"to": Float}}
			name = cast.output
			casts = casts.nested(1, cast.encode()).nested(12, declaration{value: name, kind: Float}.encode())
		}
		model.Outputs = append(model.Outputs, string(name))
	}
	if casts != nil {
		model.Bytes = message(slices.Clip(f.Bytes)).nested(7, casts)
	}
	return model
}

// all returns each value of a field. A damaged message has no fields.
func (m message) all(field protowire.Number) (values []message) {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			return nil
		}
		if number == field {
			_, _, tag := protowire.ConsumeTag(m)
			value := m[tag:size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			values = append(values, value)
		}
		m = m[size:]
	}
	return values
}

func (m message) last(field protowire.Number) message {
	values := m.all(field)
	if len(values) == 0 {
		return nil
	}
	return values[len(values)-1]
}

// integer reads the value of a numeric field. An absent one is 0.
func (m message) integer() int {
	x, _ := protowire.ConsumeVarint(m)
	return int(x)
}
