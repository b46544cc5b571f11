package sink

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"

	"roadstream/internal/support/output"
)

// setAside gives a damaged file a new name, and the same to those that SQLite keeps beside it.
func setAside(path string, damage error) (aside string, err error) {
	path = output.Resolve(path) // a link stays, and leads to the new file
	for number := 1; aside == "" || exists(aside); number++ {
		aside = output.WithSuffix(path, fmt.Sprintf(".damaged-%d", number))
	}
	for _, companion := range []string{"-wal", "-shm", "-journal", ""} {
		if !exists(path + companion) {
			continue
		}
		if err := os.Rename(path+companion, output.WithSuffix(aside, companion)); err != nil {
			return "", fmt.Errorf("%s is damaged (%w), and cannot be set aside: %w", path, damage, err)
		}
	}
	slog.Warn("an output is damaged; it is kept under a new name, and a new file takes its place", "file", path, "kept", aside, "damage", damage)
	return aside, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isOfContent tells a fault in what a file holds from a failure to read it.
func isOfContent(err error) bool {
	return err != nil && !errors.As(err, new(*fs.PathError)) && !errors.Is(err, output.ErrClaimed)
}
