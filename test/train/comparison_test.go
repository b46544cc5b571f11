package train_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"roadstream/internal/research/train"
	"roadstream/test/rig"
)

// compare runs ROAD-R's comparison of losses over three seeds, and prints a table. A trial returns the
// mAP, that after correction, and the percentage of predictions that break a requirement.
func compare(b *testing.B, trial func(flags ...string) [3]float64) {
	settings := [][2]string{{"product", "0"}}
	for _, tnorm := range []string{"product", "godel", "lukasiewicz"} {
		for _, alpha := range []string{"1", "10", "100"} {
			settings = append(settings, [2]string{tnorm, alpha})
		}
	}
	for b.Loop() {
		fmt.Println("| Loss | α | mAP | With correction | Violations, % |")
		for _, setting := range settings {
			var figures [3][]float64
			for _, seed := range []string{"1", "2", "3"} {
				for i, figure := range trial("--tnorm", setting[0], "--alpha", setting[1], "--seed", seed) {
					figures[i] = append(figures[i], figure)
				}
			}
			fmt.Printf("| %s | %s |", setting[0], setting[1])
			for _, f := range figures {
				fmt.Printf(" %.1f (%.1f–%.1f) |", (f[0]+f[1]+f[2])/3, slices.Min(f), slices.Max(f))
			}
			fmt.Println()
		}
	}
}

func BenchmarkLossesOnGeneratedVideo(b *testing.B) {
	d, model := paint(b, map[string]int{"train_1": 40, "val_1": 1, "test": 20}, 0.6), frozen(b)
	compare(b, func(flags ...string) [3]float64 {
		out := filepath.Join(b.TempDir(), "trained")
		result := decode[train.Result](b, rig.Run(b, lastLayer(d, model, out, append(flags, "--test", "test", "--json")...)...))
		dump := detect(b, d, out)
		return [3]float64{frameMAP(b, d, dump), frameMAP(b, d, corrected(b, dump)), result.Test.Violations}
	})
}

func BenchmarkLossesOnJAAD(b *testing.B) {
	folder := filepath.Dir(rig.JAAD(b))
	// ROAD-R relates none of JAAD's three actions to another, so these stand in.
	requirements := rig.File(b, "rules.txt", "not Stop not XingFmLft\nnot Stop not XingFmRht\nnot XingFmLft not XingFmRht\n")
	compare(b, func(flags ...string) [3]float64 {
		f := decode[train.Result](b, rig.Run(b, append([]string{"train", "--dataset", folder, "--split", "train", "--test", "test", "--fps", "30",
			"--epochs", "2", "--rules", requirements, "--json", "--out", filepath.Join(b.TempDir(), "head")}, flags...)...)).Test
		return [3]float64{f.MAP, f.CorrectedMAP, f.Violations}
	})
}
