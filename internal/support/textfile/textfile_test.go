package textfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEncodingsGiveTheSameText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "text")
	for _, saved := range []string{"aé", "\ufeffaé", "\xff\xfea\x00\xe9\x00", "\xfe\xff\x00a\x00\xe9"} {
		if err := os.WriteFile(path, []byte(saved), 0o644); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path, 3); got != "aé" || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
		if _, err := Read(path, 2); err == nil {
			t.Errorf("%q was read past the limit", saved)
		}
	}
}
