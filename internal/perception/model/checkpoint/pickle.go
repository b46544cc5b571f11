package checkpoint

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

// storages holds the storages that a pickle refers to, by key. Their bytes lie outside it.
type storages map[string]*storage

// unpickle decodes the pickle that data begins with, and returns what follows it.
func unpickle(data []byte, stored storages) (object any, rest []byte, err error) {
	length, ok := pickleLength(data)
	if !ok {
		return nil, nil, errCutShort
	}
	// gopickle and the callbacks below panic on an object of the wrong type.
	defer func() {
		if recover() != nil {
			err = errCutShort
		}
	}()
	var unsupported error
	u := pickle.NewUnpickler(bytes.NewReader(data[:length]))
	u.PersistentLoad = stored.refer
	u.FindClass = func(module, name string) (class any, _ error) {
		class, unsupported = findClass(module, name)
		return class, unsupported
	}
	object, err = u.Load()
	switch {
	case unsupported != nil:
		return nil, nil, unsupported
	case err != nil:
		return nil, nil, errCutShort
	}
	return object, data[length:], nil
}

// refer resolves ("storage", element type, key, device, …).
func (s storages) refer(id any) (any, error) {
	fields := *id.(*types.Tuple)
	if fields[0] != "storage" { // the source of a class, saved with a whole model
		return opaque{}, nil
	}
	key := fields[2].(string)
	if s[key] == nil {
		s[key] = &storage{element: fields[1].(element)}
	}
	return s[key], nil
}

func findClass(module, name string) (any, error) {
	switch module + "." + name {
	case "torch._utils._rebuild_tensor_v2":
		return function(func(args []any) any {
			return view{args[0].(*storage), args[1].(int), integers(args[2]), integers(args[3])}
		}), nil
	case "torch._utils._rebuild_parameter":
		return function(func(args []any) any { return args[0] }), nil
	}
	if module != "torch" || !strings.HasSuffix(name, "Storage") {
		return opaque{}, nil
	}
	for _, e := range elements {
		if e.torch == name {
			return e, nil
		}
	}
	return nil, fmt.Errorf("numbers of type %q are not supported", name)
}

type function func(args []any) any

func (f function) Call(args ...any) (any, error) { return f(args), nil }

// opaque stands for any other Python class or object, such as the training
// settings saved beside the weights. It accepts everything and does nothing.
type opaque struct{}

func (o opaque) Call(...any) (any, error)  { return o, nil }
func (o opaque) PyNew(...any) (any, error) { return o, nil }
func (opaque) PySetState(any) error        { return nil }
func (opaque) Set(_, _ any)                {}
func (opaque) Append(any)                  {}

func integers(tuple any) []int {
	var list []int
	for _, item := range *tuple.(*types.Tuple) {
		list = append(list, item.(int))
	}
	return list
}

// dictionary returns the items that have string keys; none, if object is not a dictionary.
func dictionary(object any) map[string]any {
	items := map[string]any{}
	add := func(key, value any) {
		if name, ok := key.(string); ok {
			items[name] = value
		}
	}
	switch d := object.(type) {
	case *types.Dict:
		for _, item := range *d {
			add(item.Key, item.Value)
		}
	case *types.OrderedDict:
		for key, item := range d.Map {
			add(key, item.Value)
		}
	}
	return items
}

// maxPickle is far above any state dict's description, whose numbers lie outside it.
const maxPickle = 16 << 20

// operand says what follows a pickle opcode (Python's pickletools lists them).
type operand struct {
	lines   int  // lines of text
	width   int  // or a little-endian number of this many bytes,
	counted bool // which may count further bytes
}

const opFrame = 0x95

var operands = func() (table [256]operand) {
	for opcodes, o := range map[string]operand{
		"FILPSVgp":         {lines: 1},
		"ci":               {lines: 2},
		"Khq\x80\x82":      {width: 1},
		"M\x83":            {width: 2},
		"Jjr\x84":          {width: 4},
		"G":                {width: 8},
		"CU\x8a\x8c":       {width: 1, counted: true},
		"BTX\x8b":          {width: 4, counted: true},
		"\x8d\x8e\x96\x95": {width: 8, counted: true},
	} {
		for _, opcode := range []byte(opcodes) {
			table[opcode] = o
		}
	}
	return table
}()

// pickleLength finds the end of the pickle that data begins with. It fails if
// an operand claims more bytes than there are, which gopickle would allocate.
func pickleLength(data []byte) (int, bool) {
	data = data[:min(len(data), maxPickle)]
	for rest := data; len(rest) > 0; {
		opcode, o := rest[0], operands[rest[0]]
		rest = rest[1:]
		if opcode == '.' {
			return len(data) - len(rest), true
		}
		for range o.lines {
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
		}
		if len(rest) < o.width {
			break
		}
		var number [8]byte
		rest = rest[copy(number[:o.width], rest):]
		count := le.Uint64(number[:])
		if o.counted && count > uint64(len(rest)) {
			break
		}
		if o.counted && opcode != opFrame { // a frame holds opcodes
			rest = rest[count:]
		}
	}
	return 0, false
}
