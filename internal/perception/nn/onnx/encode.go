package onnx

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	irVersion = 8
	opset     = 17

	microsoftDomain = "com.microsoft"
)

// Microsoft goes before the name of an operator that is ONNX Runtime's own.
const Microsoft = microsoftDomain + "."

// Model is an encoded graph, with the names of the inputs to feed and the outputs to fetch.
type Model struct {
	Bytes           []byte // the content of an .onnx file
	Inputs, Outputs []string
	Attachments     []Attachment
}

// Attachment is a further input, which is the same in every run.
type Attachment struct {
	Name  string
	Shape []int
	Data  []float32
}

// Encode writes the graph as a ModelProto. Field numbers are those of onnx.proto.
func (g *Graph) Encode() Model {
	model := Model{Attachments: g.attached}
	graph := message{}.text(2, g.name)
	for _, n := range g.nodes {
		graph = graph.nested(1, n.encode())
	}
	for _, d := range g.inputs {
		graph = graph.nested(11, d.encode())
		model.Inputs = append(model.Inputs, string(d.value))
	}
	for _, a := range g.attached {
		d := declaration{value: Value(a.Name), kind: Float}
		for _, side := range a.Shape {
			d.dims = append(d.dims, side)
		}
		graph = graph.nested(11, d.encode())
	}
	for _, d := range g.outputs {
		graph = graph.nested(12, d.encode())
		model.Outputs = append(model.Outputs, string(d.value))
	}
	for _, d := range g.shapes {
		graph = graph.nested(13, d.encode())
	}

	// Weights are nearly all of a model, so they are measured first and copied only once.
	size := len(graph)
	for _, c := range g.constants {
		size += len(c.header()) + binary.Size(c.data)
	}
	out := message{}.number(1, irVersion).text(2, "roadstream").nested(8, message{}.number(2, opset))
	if slices.ContainsFunc(g.nodes, func(n node) bool { return strings.HasPrefix(n.op, Microsoft) }) {
		out = out.nested(8, message{}.text(1, microsoftDomain).number(2, 1))
	}
	out = append(slices.Grow(out.open(7, size), size), graph...)
	for _, c := range g.constants {
		out, _ = binary.Append(append(out, c.header()...), binary.LittleEndian, c.data) // slices of numbers cannot fail
	}
	model.Bytes = out
	return model
}

// header is a graph's initializer field, up to where the raw data begins.
func (c constant) header() message {
	size := binary.Size(c.data)
	tensor := message{}.numbers(1, c.shape).number(2, int(c.kind)).text(8, string(c.value)).open(9, size)
	return append(message{}.open(5, len(tensor)+size), tensor...)
}

func (n node) encode() message {
	op, extension := strings.CutPrefix(n.op, Microsoft)
	m := message{}.text(3, string(n.output)).text(4, op)
	if extension {
		m = m.text(7, microsoftDomain)
	}
	for _, v := range n.inputs {
		m = m.text(1, string(v))
	}
	m = m.text(2, string(n.output))
	for _, name := range slices.Sorted(maps.Keys(n.attrs)) {
		m = m.nested(5, encodeAttribute(name, n.attrs[name]))
	}
	return m
}

func encodeAttribute(name string, value any) message {
	const kind = 20
	m := message{}.text(1, name)
	switch v := value.(type) {
	case float32:
		return m.number(kind, 1).float(2, v)
	case int:
		return m.number(kind, 2).number(3, v)
	case Type:
		return m.number(kind, 2).number(3, int(v))
	case string:
		return m.number(kind, 3).text(4, v)
	case []int:
		return m.number(kind, 7).numbers(8, v)
	}
	panic(fmt.Sprintf("onnx: attribute %s cannot be a %T", name, value))
}

func (d declaration) encode() message {
	var shape message
	for _, dim := range d.dims {
		if name, ok := dim.(string); ok {
			shape = shape.nested(1, message{}.text(2, name))
		} else {
			shape = shape.nested(1, message{}.number(1, dim.(int)))
		}
	}
	tensor := message{}.number(1, int(d.kind))
	if shape != nil {
		tensor = tensor.nested(2, shape)
	}
	return message{}.text(1, string(d.value)).nested(2, message{}.nested(1, tensor))
}

// message is a protobuf message; each method appends a field.
type message []byte

func (m message) number(field protowire.Number, x int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(x))
}

func (m message) numbers(field protowire.Number, xs []int) message {
	for _, x := range xs {
		m = m.number(field, x)
	}
	return m
}

func (m message) float(field protowire.Number, x float32) message {
	return protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(x))
}

// open begins a field whose size bytes the caller appends.
func (m message) open(field protowire.Number, size int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.BytesType), uint64(size))
}

func (m message) text(field protowire.Number, s string) message {
	return append(m.open(field, len(s)), s...)
}

func (m message) nested(field protowire.Number, inner message) message {
	return append(m.open(field, len(inner)), inner...)
}
