# docs/operations.md and docs/architecture.md describe the targets and their settings.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
RUNTIME ?= auto
FUZZTIME ?= 1m
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

# The networks and the research commands. Their tests are mostly arithmetic, and few changes touch them.
NUMERICS := ./internal/perception/model/... ./internal/perception/nn/... ./internal/research/... \
	./test/accuracy ./test/audit ./test/eval ./test/model ./test/train

# Replays and imports of files, and what happens to stored events over time. These tests start the program many times.
REPLAYS := $(addprefix ./test/,history imports replay card dataset release place queries)

# Paths reach the shell through the environment, so any character is safe in them.
override VIDEO := $(value VIDEO)
export VIDEO STREETS PREFIX DESTDIR

.PHONY: build setup samples fixtures demo quick test numerics replays vulkan ffmpeg-versions soak fuzz lint bench calibration road install dist wheel gpu-check clean
.NOTPARALLEL:

build: setup
	CGO_ENABLED=1 go build -ldflags '-X main.version=$(VERSION)' -o bin/roadstream ./cmd/roadstream

setup:
	@scripts/packages
	@scripts/onnxruntime $(RUNTIME)

demo: build $(if $(VIDEO),,samples)
	@mkdir -p out
	bin/roadstream run $(if $(VIDEO),--safety,--camera fixed --fov 40) --out out/demo.jsonl -- "$${VIDEO:-out/vtest.avi}"
	@bin/roadstream events --readable out/demo.jsonl
	@echo "All the events are in out/demo.jsonl. To play them in a browser: bin/roadstream review out/demo.jsonl"

samples: setup
	@scripts/samples

fixtures: samples
	@scripts/mediamtx
	@scripts/mosquitto
	@scripts/gpsd
	@scripts/python
	@scripts/browser

quick test numerics replays vulkan soak fuzz bench: export ROADSTREAM_ONNXRUNTIME := $(CURDIR)/lib/libonnxruntime.so
quick test numerics replays vulkan soak fuzz bench: export CGO_ENABLED := 1
quick test numerics replays vulkan soak: export RIG_BINARY := $(CURDIR)/bin/roadstream

# Of the packages under test/, which run the binary, one is enough to show that the stages still join up.
quick: fixtures build
	go test -vet=off -short $$(go list -e ./... | grep -v '^roadstream/test/') ./test/awkward

test: fixtures build
	@scripts/test ./test/vulkan $(NUMERICS) $(REPLAYS)

numerics: fixtures build
	ROADSTREAM_THREADS=1 go test -vet=off -count=1 $(NUMERICS)

replays: fixtures build
	ROADSTREAM_THREADS=1 GOGC=300 go test -vet=off -count=1 -p 3 $(REPLAYS)

# Most of its time goes on compiling shaders.
vulkan: fixtures build
	go test -vet=off -count=1 ./test/vulkan

# Builds the decoder against each supported FFmpeg, and tests it on the oldest and the newest.
ffmpeg-versions: setup
	@scripts/ffmpeg-versions

soak: fixtures build
	ROADSTREAM_SOAK=1 go test -vet=off -count=1 -p 1 -v -timeout 2h -run '^TestSoak' ./...

# Runs each fuzz target for FUZZTIME, or only those in the folders that FUZZ names.
fuzz: setup
	@scripts/fuzz '$(FUZZTIME)' $(FUZZ)

bench: samples
	go test -p 1 -run '^$$' -bench . -benchmem -timeout 1h ./...

# The open detector's int8 calibration. STREETS is the dataset that docs/research.md describes.
calibration: build
	bin/roadstream model calibrate --clips 1 --out internal/perception/model/detr/calibration.json \
		$(foreach number,0004 0009 0027 0047 0055 0065 0198 0304,"$$STREETS/videos/video_$(number).mp4")

# The road model's head that ships. STREETS is a dataset folder with masks, which docs/research.md describes.
road: setup
	ROADSTREAM_ONNXRUNTIME=$(CURDIR)/lib/libonnxruntime.so CGO_ENABLED=1 go run ./internal/research/trainroad -dataset "$$STREETS" \
		-hold-out video_0012,video_0053,video_0067,video_0069,video_0162,video_0263 -out internal/perception/model/roadway/head.safetensors

lint: setup
	@scripts/lint

install: build
	@scripts/install "$${PREFIX:-/}" "$$DESTDIR"

dist: build
	@scripts/dist '$(VERSION)'

gpu-check:
	@scripts/packages
	@scripts/gpu-check

wheel:
	python3 -m pip wheel --quiet --no-deps --wheel-dir dist ./python

clean:
	rm -rf bin dist lib out
