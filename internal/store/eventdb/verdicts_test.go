package eventdb

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"roadstream/internal/store/verdict"
)

func TestVerdictsOutlastAnUpgradeAndALockIsNamed(t *testing.T) {
	path := storedAsVersion2(t, drive("a", time.Unix(1e9, 0), 10))
	file := VerdictsOf(path)
	must(t, file.Add(&verdict.Row{ID: 1, Verdict: verdict.False}, &verdict.Row{ID: 2, Verdict: verdict.Real, Replaces: []int64{1}}))
	if err := file.Add(&verdict.Row{ID: 2}); !errors.Is(err, ErrStale) || value(t, path, "SELECT * FROM pragma_user_version") != "2" {
		t.Errorf("a stale row gives %v", err)
	}
	db, err := Open(path)
	must(t, err, db.Clear())
	defer func(usual time.Duration) { turnPatience = usual }(turnPatience)
	turnPatience = 10 * time.Millisecond
	if err := file.Add(&verdict.Row{ID: 3}); !strings.Contains(fmt.Sprint(err), "another program has kept") {
		t.Errorf("a locked database gives %v", err)
	}
	must(t, db.Close())
	if got := value(t, path, "SELECT group_concat(verdict) FROM verdicts"); got != "real" {
		t.Errorf("the view has %q", got)
	}
}
