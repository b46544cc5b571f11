package sat

import (
	"runtime"

	"github.com/crillab/gophersat/solver"
)

// supervise runs solve, calls conflict for each clause that the solver learns, and ends the search
// at its first error. That error is returned even if the search finished meanwhile, so the outcome
// does not depend on how goroutines were scheduled.
//
// Gophersat 1.4 ignores the stop channels in its API. Its one hook is the channel on which it writes
// a proof, a line for each learned clause. A closed channel in that place makes it panic out of the search.
func supervise(s *solver.Solver, solve func(*solver.Solver), conflict func() error) (err error) {
	proof, verdict := make(chan string, 64), make(chan error)
	s.Certified, s.CertChan = true, proof
	go func() {
		var err error
		for range proof {
			if err != nil {
				continue
			}
			err = conflict()
			if err != nil {
				cutOff(s)
			}
		}
		verdict <- err
	}()
	defer func() {
		close(proof)
		err = <-verdict
		if cause := recover(); cause != nil {
			if _, ofRuntime := cause.(runtime.Error); err == nil || !ofRuntime {
				panic(cause)
			}
		}
	}()
	solve(s)
	return nil
}

// cutOff races with the solver on purpose. The field is one word, so by Go's memory model the solver
// reads either channel, and the old one is still drained. Closing the old one would do as well, but
// the race detector cannot be told to allow that.
//
//go:norace
func cutOff(s *solver.Solver) {
	closed := make(chan string)
	close(closed)
	s.CertChan = closed
}
