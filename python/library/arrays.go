package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"roadstream/correct"
	"roadstream/internal/logic/diagram"
	"roadstream/rules"
)

type score interface{ float32 | float64 }

type corrector struct {
	*correct.Corrector
	rules     *rules.Rules
	threshold float64
}

// A batch is rows of scores, and an array with a row for each one's result.
type batch struct {
	Corrector    held[*corrector]
	Diagram      held[*diagram.Diagram]
	Rows, Labels int
	Double       bool
	in, out      unsafe.Pointer
}

func arrayMethod(single, double func(context.Context, batch) error) func(context.Context, request) (any, error) {
	return func(ctx context.Context, r request) (any, error) {
		b := batch{in: r.in, out: r.out}
		if err := json.Unmarshal(r.Arguments, &b); err != nil {
			return nil, err
		}
		if b.Double {
			return nil, double(ctx, b)
		}
		return nil, single(ctx, b)
	}
}

const rowsInTurn = 256

// eachRow shares the rows among the cores. Each core gets a function of its own from newWorker.
func eachRow[In score, Out any](ctx context.Context, b batch, outWidth int, newWorker func() func(in []In, out []Out) error) error {
	in, out := unsafe.Slice((*In)(b.in), b.Rows*b.Labels), unsafe.Slice((*Out)(b.out), b.Rows*outWidth)
	workers, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), 1+b.Rows/rowsInTurn) {
		workers.Go(func() error {
			work := newWorker()
			for ctx.Err() == nil {
				first := int(taken.Add(rowsInTurn)) - rowsInTurn
				if first >= b.Rows {
					break
				}
				for row := first; row < min(first+rowsInTurn, b.Rows); row++ {
					if err := work(in[row*b.Labels:][:b.Labels], out[row*outWidth:][:outWidth]); err != nil {
						return fmt.Errorf("row %d: %w", row, err)
					}
				}
			}
			return ctx.Err()
		})
	}
	return workers.Wait()
}

// narrow rounds scores to float32, but never across the threshold.
func narrow[T score](scores []T, threshold float64, into []float32) {
	for label, exact := range scores {
		into[label] = float32(exact)
		if into[label] == float32(threshold) && exact > T(threshold) {
			into[label] = math.Nextafter32(into[label], 1)
		}
	}
}

func correctRows[T score](ctx context.Context, b batch) error {
	c := b.Corrector.value
	return eachRow(ctx, b, b.Labels, func() func(in, out []T) error {
		scores := make([]float32, b.Labels)
		return func(in, out []T) error {
			copy(out, in)
			if single, is := any(out).([]float32); is {
				result, err := c.CorrectContext(ctx, single)
				c.Apply(single, result)
				return err
			}
			narrow(in, c.threshold, scores)
			result, err := c.CorrectContext(ctx, scores)
			c.Apply(scores, result)
			for label := range result.Flipped.All() {
				out[label] = T(scores[label])
			}
			return err
		}
	})
}

func findViolations[T score](ctx context.Context, b batch) error {
	c, columns := b.Corrector.value, map[string][]int{}
	for i, clause := range c.rules.Clauses() {
		columns[clause.String()] = append(columns[clause.String()], i)
	}
	return eachRow(ctx, b, c.rules.Len(), func() func(in []T, broken []bool) error {
		scores := make([]float32, b.Labels)
		return func(in []T, broken []bool) error {
			narrow(in, c.threshold, scores)
			clear(broken)
			for _, clause := range c.Broken(scores) {
				for _, column := range columns[clause] {
					broken[column] = true
				}
			}
			return nil
		}
	})
}

func findMarginals[T score](ctx context.Context, b batch) error {
	return eachRow(ctx, b, b.Labels, func() func(in, out []T) error {
		conditioner := b.Diagram.value.NewConditioner(b.Labels)
		given, marginals := make([]float64, b.Labels), make([]float64, b.Labels)
		return func(in, out []T) error {
			for label, p := range in {
				given[label] = float64(p)
				if math.IsNaN(given[label]) { // unscored, so as likely on as off
					given[label] = 0.5
				}
			}
			conditioner.Marginals(given, marginals)
			for label, p := range in {
				out[label] = T(marginals[label])
				if math.IsNaN(float64(p)) {
					out[label] = p
				}
			}
			return nil
		}
	})
}
