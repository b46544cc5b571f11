// Package usage marks an error as a mistake in the command line, for which the exit status is 2.
package usage

import (
	"errors"
	"fmt"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Errorf is fmt.Errorf for a mistake in the command line.
func Errorf(format string, arguments ...any) error { return mistake{fmt.Errorf(format, arguments...)} }

// Is reports whether err is, or wraps, such a mistake.
func Is(err error) bool { return errors.As(err, new(mistake)) }
