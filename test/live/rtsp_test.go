package live_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"roadstream/test/rig"
)

func TestCameraOutlivesEveryFault(t *testing.T) {
	t.Parallel()
	server := rig.MediaMTX(t, "")
	url := server.URL("front")
	w := watch(t, "front="+url)
	w.offline("front", "404") // not there at the start
	camera := rig.Publish(t, url, "320x240")
	w.online("front")

	camera.Kill()
	w.offline("front", "ended")
	camera = rig.Publish(t, url, "240x426")
	w.online("front")
	w.Says("size=240x426")

	server.Signal(syscall.SIGSTOP)
	w.offline("front", "no picture came for 3s")
	camera.Kill()
	server.Restart()
	rig.Publish(t, url, "320x240")
	w.online("front")

	server.Kill()
	w.offline("front", "")
	w.interrupt()
}

func TestFrozenCameraDoesNotStallAnother(t *testing.T) {
	t.Parallel()
	server := rig.MediaMTX(t, "readTimeout: 5m")
	frozen := rig.Publish(t, server.URL("a"), "160x120")
	rig.Publish(t, server.URL("b"), "160x120")
	w := watch(t, "a="+server.URL("a"), "b="+server.URL("b"))
	w.online("a")
	frozen.Signal(syscall.SIGSTOP)
	w.offline("a", "no picture came")
	w.fresh("b")
	frozen.Signal(syscall.SIGCONT)
	w.online("a")
	w.interrupt()
}

func TestCredentialsAreUsedAndNeverShown(t *testing.T) {
	t.Parallel()
	server := rig.MediaMTX(t, `authInternalUsers:
- {user: any, permissions: [{action: publish}]}
- {user: viewer, pass: hush-right, permissions: [{action: read}]}`)
	rig.Publish(t, server.URL("front"), "160x120")
	w := watch(t, "rtsp://viewer:hush-right@"+server.Address+"/front?token=hush", "wrong=rtsp://viewer:hush-wrong@"+server.Address+"/front")
	w.offline("wrong", "401")
	w.online(strings.NewReplacer(".", "-", ":", "-").Replace(server.Address) + "-front")

	var children string
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", w.PID()))
	for _, list := range lists {
		for child := range strings.FieldsSeq(rig.Content(list)) {
			children += rig.Content("/proc/" + child + "/cmdline")
		}
	}
	if len(lists) > 0 && children == "" {
		t.Error("found no decoder")
	}
	w.interrupt()
	if all := children + w.Stdout.String() + w.Stderr.String() + rig.Content(w.out); strings.Contains(all, "hush") || strings.Contains(all, "viewer") {
		t.Error("a credential is shown")
	}
}
