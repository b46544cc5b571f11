package release_test

import (
	"bytes"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"roadstream/test/rig"
)

// The baseline has a file of export data for each package.
const apiBaseline = "testdata/api"

// libraries are the packages that the manual offers for import. The other stages are parts of the program.
var libraries = []string{"./event", "./rules", "./correct", "./tube"}

func TestReleasedAPI(t *testing.T) {
	t.Parallel()
	if *renew != "" {
		writeAPI(t, publicPackages(t, *renew))
	}
	report := apidiff.ModuleChanges(
		&apidiff.Module{Path: "roadstream", Packages: readAPI(t)},
		&apidiff.Module{Path: "roadstream", Packages: publicPackages(t, rig.Root())},
	)
	for _, change := range report.Changes {
		if !change.Compatible {
			t.Errorf("this breaks programs written against the release: %s", change.Message)
		}
	}
}

func publicPackages(t *testing.T, root string) (public []*types.Package) {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Dir: root, Mode: packages.NeedName | packages.NeedTypes}, libraries...)
	rig.Must(t, err)
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatalf("%s: %v", p.PkgPath, p.Errors)
		}
		public = append(public, p.Types)
	}
	return public
}

func writeAPI(t *testing.T, public []*types.Package) {
	t.Helper()
	rig.Must(t, os.RemoveAll(apiBaseline), os.MkdirAll(apiBaseline, 0o755))
	for _, p := range public {
		var export bytes.Buffer
		rig.Must(t, gcexportdata.Write(&export, token.NewFileSet(), p)) // an empty file set keeps this machine's paths out
		rig.Must(t, os.WriteFile(filepath.Join(apiBaseline, p.Name()), export.Bytes(), 0o644))
	}
}

func readAPI(t *testing.T) (released []*types.Package) {
	t.Helper()
	files, err := os.ReadDir(apiBaseline)
	rig.Must(t, err)
	for _, file := range files {
		export := strings.NewReader(rig.Content(filepath.Join(apiBaseline, file.Name())))
		p, err := gcexportdata.Read(export, token.NewFileSet(), map[string]*types.Package{}, "roadstream/"+file.Name())
		rig.Must(t, err)
		released = append(released, p)
	}
	return released
}
