//go:build cgo

package inference

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"github.com/x448/float16"
	ort "github.com/yalue/onnxruntime_go"

	"roadstream/internal/perception/nn/onnx"
)

// Session is a loaded model. It is safe for concurrent use.
type Session struct {
	device   Device
	outputs  int
	attached []Tensor
	memory   []byte // that the attached tensors lie in

	running sync.RWMutex // held for reading by each run, so that Close waits
	native  *ort.DynamicAdvancedSession
}

// Open loads a model. It keeps no reference to the model's bytes.
func Open(model onnx.Model, opts Options) (*Session, error) {
	var err error
	opts.Device, err = Check(opts)
	if err != nil {
		return nil, err
	}
	session, err := open(model, opts)
	if err != nil {
		return nil, fmt.Errorf("loading the model on %s: %w", opts.Device, err)
	}
	return session, nil
}

func open(model onnx.Model, opts Options) (*Session, error) {
	defer takeTurn(opts.Device)()
	settings, err := ort.NewSessionOptions()
	if err != nil {
		return nil, oneLine(err)
	}
	defer release(settings)
	err = errors.Join(
		settings.SetLogSeverityLevel(ort.LoggingLevelFatal),
		settings.SetIntraOpNumThreads(cmp.Or(opts.Threads, runtime.GOMAXPROCS(0))),
		// Other stages share the cores, so threads wait busily only within a run.
		settings.AddSessionConfigEntry("session.force_spinning_stop", "1"),
		// A memory pattern is one more block of the peak size, for each shape of input.
		settings.SetMemPattern(false),
		// Weights in the arena would leave holes there, as the runtime rearranges them.
		settings.AddSessionConfigEntry("session.use_device_allocator_for_initializers", "1"),
		useDevice(settings, model, opts),
	)
	if err != nil {
		return nil, oneLine(err)
	}
	if opts.Trial {
		unshare, err := shareTrialArena(settings)
		if err != nil {
			return nil, oneLine(err)
		}
		defer unshare() // the session keeps it
	}
	s, inputs := &Session{device: opts.Device, outputs: len(model.Outputs)}, slices.Clone(model.Inputs)
	for _, a := range model.Attachments {
		inputs = append(inputs, a.Name)
	}
	s.native, err = ort.NewDynamicAdvancedSessionWithONNXData(model.Bytes, inputs, model.Outputs, settings)
	if err != nil {
		return nil, oneLine(err)
	}
	if err := s.attach(model.Attachments); err != nil {
		release(s.native)
		return nil, err
	}
	return s, nil
}

// shareTrialArena bounds a session's memory, which the runtime allows only for an arena that it shares.
func shareTrialArena(settings *ort.SessionOptions) (unshare func(), err error) {
	const exactly = 1 // as it grows
	arena, err := ort.NewArenaCfg(3<<29, exactly, -1, -1)
	if err != nil {
		return nil, err
	}
	defer arena.Destroy()
	memory, _ := ort.GetMemoryInfo() // the runtime has started
	return func() { _ = ort.UnregisterAllocator(memory) }, cmp.Or(
		settings.AddSessionConfigEntry("session.use_env_allocators", "1"), ort.CreateAndRegisterAllocator(memory, arena))
}

// attach copies tensors out of Go's heap, where the collector would let as much garbage gather beside them.
func (s *Session) attach(attachments []onnx.Attachment) (err error) {
	count := 0
	for _, a := range attachments {
		count += len(a.Data)
	}
	if count == 0 {
		return nil
	}
	debug.FreeOSMemory() // the model's bytes
	s.memory, err = syscall.Mmap(-1, 0, 4*count, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return err
	}
	_ = syscall.Madvise(s.memory, syscall.MADV_HUGEPAGE) // only a hint, for fewer page faults
	free := unsafe.Slice((*float32)(unsafe.Pointer(&s.memory[0])), count)
	for _, a := range attachments {
		n := copy(free, a.Data)
		s.attached, free = append(s.attached, Tensor{a.Shape, free[:n]}), free[n:]
	}
	return nil
}

// Device is where the model runs. It is never Auto.
func (s *Session) Device() Device { return s.device }

// Run takes the model's inputs and returns its outputs, both in the model's order.
func (s *Session) Run(inputs ...Tensor) ([]Tensor, error) {
	outputs, err := s.run(inputs...)
	switch {
	case err == nil || s.device == CPU:
	case outOfMemory.MatchString(err.Error()): // as every later clip would be
		err = fmt.Errorf("%w, for want of memory; lower --in-flight or --size, or raise any --gpu-memory: %w",
			ErrDeviceLost, err)
	case probe(s.device) != nil:
		err = fmt.Errorf("%w: %w", ErrDeviceLost, err)
	}
	return outputs, err
}

func (s *Session) run(inputs ...Tensor) ([]Tensor, error) {
	defer takeTurn(s.device)()
	s.running.RLock()
	defer s.running.RUnlock()
	if s.native == nil {
		return nil, errors.New("the model is closed")
	}

	inputs = slices.Concat(inputs, s.attached)
	fed, fetched := make([]ort.Value, len(inputs)), make([]ort.Value, s.outputs)
	defer releaseAll(fed)
	defer releaseAll(fetched)
	for i, input := range inputs {
		value, err := toRuntime(input)
		if err != nil {
			return nil, fmt.Errorf("input %d: %w", i, oneLine(err))
		}
		fed[i] = value
	}
	if err := s.native.Run(fed, fetched); err != nil {
		return nil, oneLine(err)
	}
	outputs := make([]Tensor, s.outputs)
	for i, value := range fetched {
		output, err := fromRuntime(value)
		if err != nil {
			return nil, fmt.Errorf("output %d: %w", i, err)
		}
		outputs[i] = output
	}
	return outputs, nil
}

// Close waits for runs in progress and frees the model. It may be called again.
func (s *Session) Close() {
	defer takeTurn(s.device)()
	s.running.Lock()
	defer s.running.Unlock()
	if s.native != nil {
		release(s.native)
		_ = syscall.Munmap(s.memory) // fails only where there is none
		s.native = nil
	}
}

func toRuntime(t Tensor) (ort.Value, error) {
	shape := make(ort.Shape, len(t.Shape))
	for i, side := range t.Shape {
		shape[i] = int64(side)
	}
	switch data := t.Data.(type) {
	case []byte:
		return ort.NewTensor(shape, data)
	case []float32:
		return ort.NewTensor(shape, data)
	case []int64:
		return ort.NewTensor(shape, data)
	case []float16.Float16:
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), 2*len(data))
		return ort.NewCustomDataTensor(shape, bytes, ort.TensorElementDataTypeFloat16)
	}
	return nil, fmt.Errorf("a tensor cannot hold %T", t.Data)
}

// fromRuntime need not copy: the binding has already moved the data to Go's memory.
func fromRuntime(value ort.Value) (Tensor, error) {
	var t Tensor
	for _, side := range value.GetShape() {
		t.Shape = append(t.Shape, int(side))
	}
	switch v := value.(type) {
	case *ort.Tensor[byte]:
		t.Data = v.GetData()
	case *ort.Tensor[float32]:
		t.Data = v.GetData()
	case *ort.Tensor[int64]:
		t.Data = v.GetData()
	default:
		return t, fmt.Errorf("a tensor cannot hold %T", value)
	}
	return t, nil
}

// release frees one of the runtime's objects, which fails only if it is already free.
func release(object interface{ Destroy() error }) { _ = object.Destroy() }

func releaseAll(values []ort.Value) {
	for _, value := range values {
		if value != nil {
			release(value)
		}
	}
}

var outOfMemory = regexp.MustCompile(`(?i)out.of.(device.)?memory|failed to allocate memory|is smaller than requested bytes`)

// cudaFailure is the cause, among some lines of C++ signatures.
var cudaFailure = regexp.MustCompile(`CU[A-Z]+ failure -?\d+: [^;]*[^; ]`)

// oneLine flattens the runtime's messages, which often span lines.
func oneLine(err error) error {
	line := strings.Join(strings.Fields(err.Error()), " ")
	if strings.Contains(line, "requires f16 but the device does not") {
		return ErrNoHalf
	}
	return errors.New(cmp.Or(cudaFailure.FindString(line), line))
}
