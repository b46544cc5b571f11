package deploy_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"roadstream/test/rig"
)

var composeFile = filepath.Join(rig.Root(), "compose.yaml")

type service struct {
	Command     []string
	Environment map[string]*string
	Volumes     []string
	Profiles    []string
	Healthcheck struct{ Test []string }
}

// project runs compose.yaml's services as processes. It changes only hosts, ports and the volumes' paths.
type project struct {
	t        *testing.T
	Services map[string]service
	shell    map[string]string
	volumes  string
	broker   string
}

// interpolate knows ${NAME:-default} and ${NAME:?complaint}.
func (p *project) interpolate(text string) string {
	return os.Expand(text, func(expression string) string {
		name, rest, _ := strings.Cut(expression, ":")
		if fallback, optional := strings.CutPrefix(rest, "-"); optional {
			return cmp.Or(p.shell[name], fallback)
		}
		if p.shell[name] == "" {
			p.t.Fatalf("compose.yaml needs %s", name)
		}
		return p.shell[name]
	})
}

func (p *project) command(s service) *exec.Cmd {
	swaps := []string{"0.0.0.0:4222", "127.0.0.1:0", "0.0.0.0:9100", "127.0.0.1:0", "@nats:4222", "@" + p.broker}
	for _, volume := range s.Volumes {
		parts := strings.Split(p.interpolate(volume), ":")
		if !filepath.IsAbs(parts[0]) {
			parts[0] = filepath.Join(p.volumes, parts[0])
		}
		swaps = append(swaps, parts[1]+"/", parts[0]+"/")
	}
	outside := strings.NewReplacer(swaps...)
	command := rig.Command()
	for _, argument := range s.Command {
		command.Args = append(command.Args, outside.Replace(p.interpolate(argument)))
	}
	for name, value := range s.Environment {
		if value != nil {
			command.Env = append(command.Env, name+"="+outside.Replace(p.interpolate(*value)))
		} else if passed, set := p.shell[name]; set {
			command.Env = append(command.Env, name+"="+outside.Replace(passed))
		}
	}
	return command
}

// container is a service's process, with its health check.
type container struct {
	*rig.Process
	check []string
}

func (p *project) start(name string) container {
	s := p.Services[name]
	if len(s.Healthcheck.Test) < 2 || s.Healthcheck.Test[0] != "CMD" {
		p.t.Fatalf("%s has no health check", name)
	}
	c := container{rig.StartCommand(p.t, p.command(s)), slices.Clone(s.Healthcheck.Test[1:])}
	address := c.Says(`serving metrics url=http://([^/]+)`)
	for i := range c.check {
		c.check[i] = strings.ReplaceAll(c.check[i], "127.0.0.1:9100", address)
	}
	rig.Await(p.t, name+" to be healthy", func() bool {
		if c.Exited() {
			p.t.Fatalf("%s exited", name)
		}
		return c.healthy()
	})
	return c
}

func (c container) healthy() bool { return exec.Command(c.check[0], c.check[1:]...).Run() == nil }

func TestComposeServicesFinishARun(t *testing.T) {
	t.Parallel()
	model, video := rig.Model(t), rig.Video(t, "my drive.mp4", 36)
	p := &project{t: t, volumes: t.TempDir(), shell: map[string]string{
		"NATS_PASSWORD": "sesame", "VIDEOS": filepath.Dir(video), "SOURCE": "/videos/my drive.mp4",
		"MODELS": filepath.Dir(model), "ROADSTREAM_MODEL": "/models/" + filepath.Base(model),
		"ROADSTREAM_SIZE": rig.Tiny, "ROADSTREAM_THRESHOLD": rig.Threshold,
	}}
	rig.Must(t, yaml.Unmarshal([]byte(rig.Content(composeFile)), p))
	broker := p.start("nats")
	p.broker = broker.Says(`broker is ready url=nats://(\S+)`)
	ingest := p.start("ingest") // it waits for the others, so it is there to be checked
	stages := []container{p.start("detect")}
	for name, s := range p.Services {
		if name != "nats" && name != "ingest" && len(s.Profiles) == 0 {
			stages = append(stages, p.start(name)) // and so a second detect
		}
	}
	ingest.Exits(0)
	events := rig.AwaitEnd(t, filepath.Join(p.volumes, "events", "events.000001.jsonl"), 1)
	rig.Sound(t, events)
	alone := rig.Run(t, "run", video, "--model", model, "--size", rig.Tiny, "--threshold", rig.Threshold, "--out", "-")
	rig.Same(t, events, rig.Parse(t, alone.Stdout.String()))

	// Without a GPU, its service must stop rather than quietly take the CPU.
	rig.StartCommand(t, p.command(p.Services["detect-gpu"])).Says(`device cuda is not available|device=cuda`)

	broker.Signal(syscall.SIGTERM)
	broker.Exits(0)
	for _, stage := range stages {
		rig.Await(t, "a stage without a broker to be unhealthy", func() bool { return !stage.healthy() })
		stage.Signal(syscall.SIGTERM)
		stage.Exits(0)
	}
}

func TestDockerComposeAcceptsTheFile(t *testing.T) {
	t.Parallel()
	for _, compose := range [][]string{{"docker", "compose"}, {"docker-compose"}} {
		run := func(arguments ...string) ([]byte, error) {
			command := exec.Command(compose[0], slices.Concat(compose[1:], arguments)...)
			command.Env = append(os.Environ(), "NATS_PASSWORD=sesame")
			return command.CombinedOutput()
		}
		if _, err := run("version"); err != nil {
			continue
		}
		if config, err := run("--file", composeFile, "--profile", "gpu", "config"); err != nil || !strings.Contains(string(config), "driver: nvidia") {
			t.Fatalf("%v\n%s", err, config)
		}
		return
	}
	t.Skip("Docker Compose is not installed, so it cannot check compose.yaml")
}
