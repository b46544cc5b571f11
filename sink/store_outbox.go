package sink

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"roadstream/internal/media/address"
	"roadstream/internal/store/archive"
	"roadstream/internal/support/output"
)

// OutboxName is the name under which an import keeps what the target is owed. It must not change.
func (t Target) OutboxName() string {
	if address.IsURL(t.given) {
		return archive.ServerName(credentials.ReplaceAllString(t.given, "$1"), t.FilterName())
	}
	return t.String()
}

// Beside names a file or folder that goes with a target, in the deepest folder that does not depend on the source.
func Beside(target, suffix string) string {
	fixed, _, _ := strings.Cut(target, sourceField)
	folder, _ := filepath.Split(fixed)
	name := strings.ReplaceAll(target[len(folder):], string(filepath.Separator), "-")
	return filepath.Join(folder, output.WithSuffix(name, suffix))
}

const outboxSuffix = ".outbox"

// CheckNothingOwed refuses to replace an import's file while a server is owed some of its events.
func CheckNothingOwed(targets []Target) error {
	for _, target := range targets {
		if files, hasOutbox := target.Output().(archive.Files); hasOutbox {
			outbox, _ := files.LoadOutbox() // a damaged file is set aside, not erased
			if host := outbox.Creditor(); host != "" {
				return fmt.Errorf("%s still owes events to %s, and this run would erase them; "+
					"add --append, with that --out to deliver them or with --drop-owed", target, host)
			}
		}
	}
	return nil
}

// LoadOutbox reads a file beside the target's own, which has room only for events.
func (p *pool[F, C]) LoadOutbox() (outbox archive.Outbox, err error) {
	path := Beside(p.pattern, outboxSuffix)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && json.Unmarshal(text, &outbox) != nil {
		err = errors.New(path + " is damaged; delete it, and what it owed is not delivered")
	}
	return outbox, err
}

func (p *pool[F, C]) SaveOutbox(outbox archive.Outbox) error {
	path := Beside(p.pattern, outboxSuffix)
	if len(outbox) == 0 {
		return os.RemoveAll(path)
	}
	text, err := json.Marshal(outbox)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return output.WriteFile(path, append(text, '\n'))
}
