package output

import (
	"os"
	"path/filepath"
)

// StateFolder returns the user's folder for what roadstream keeps between runs. It may not exist yet.
func StateFolder() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "roadstream"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "roadstream"), err
}
