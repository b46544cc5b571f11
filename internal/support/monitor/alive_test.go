package monitor

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAStepThatLastsIsFirstUnreadyAndThenStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ReadyWhen(func() bool { return true })
		expect := func(ready, alive bool) {
			t.Helper()
			if (whyUnready() == nil) != ready || (Alive() == nil) != alive {
				t.Errorf("got %v and %v, want ready %v and alive %v", whyUnready(), Alive(), ready, alive)
			}
		}
		done := Doing("a step")
		expect(true, true)
		time.Sleep(time.Minute)
		expect(false, true)
		time.Sleep(time.Hour)
		expect(false, false)
		done()
		expect(true, true)
	})
}
