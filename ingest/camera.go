package ingest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"roadstream/internal/clip/wire"
)

// fingerprintOf is stored with a paused run, which resumes only if the text is the same.
func fingerprintOf(c wire.Camera) (text string) {
	if left := c.Traffic == wire.Left; c.Mount != wire.Forward || c.FOV != 0 || left {
		text = fmt.Sprintf(" {%s %v %v 0}", c.Mount, c.FOV, left)
	}
	if c.Traffic == wire.Right {
		text += " keeps right"
	}
	if c.UpsideDown {
		text += " upside down"
	}
	return text
}

// assignCameras refuses a name that no source has, since the camera that was meant would get lanes.
func (o Options) assignCameras(sources []*Source, whole bool) error {
	var names []string
	for _, source := range sources {
		name := source.name
		if o.Rig != "" {
			name = strings.TrimPrefix(name, o.Rig+"-")
		}
		own := slices.DeleteFunc(append([]string{name}, source.aliases...), func(alias string) bool { return alias == "" })
		source.camera, names = o.of(source.argument).Cameras.Of(source.camera.Mount, own...), append(names, own...)
		source.decoding.UpsideDown = source.camera.UpsideDown
		source.fingerprint += fingerprintOf(source.camera)
	}
	if o.Cameras == nil || !whole {
		return nil
	}
	for flag, named := range map[string][]string{
		"--camera":      append(slices.Sorted(maps.Keys(o.Cameras.Mounts)), o.Cameras.UpsideDown...),
		"--fov":         slices.Sorted(maps.Keys(o.Cameras.FOVs)),
		"--camera-cert": slices.Sorted(maps.Keys(o.Certificates)),
	} {
		for _, name := range named {
			if !slices.Contains(names, name) && (name != "" || flag != "--camera-cert") {
				return fmt.Errorf("%s names %q, but the sources are %q", flag, name, slices.Compact(slices.Sorted(slices.Values(names))))
			}
		}
	}
	return nil
}
