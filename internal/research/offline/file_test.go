package offline

import (
	"bufio"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roadstream/correct"
	"roadstream/internal/support/progress"
	"roadstream/internal/support/usage"
	"roadstream/rules"
	"roadstream/test/rig"
)

func TestRunFileWritesWholeOrNotAtAll(t *testing.T) {
	corrector, err := correct.New(correct.Options{Rules: rules.Default(), Threshold: 0.5})
	if err != nil {
		t.Fatal(err)
	}
	from, to := filepath.Join(t.TempDir(), "in.txt"), filepath.Join(t.TempDir(), "out.txt")
	run := func(dump, to string) error {
		if err := os.WriteFile(from, []byte(dump), 0o644); err != nil {
			t.Fatal(err)
		}
		return Job{Corrector: corrector, Threshold: 0.5}.RunFile(t.Context(), from, to, new(progress.Console))
	}
	line := "v,00001.jpg,0,0,9,9,0.9" + strings.Repeat(",0.9", rules.NumLabels) + "\n"
	if err := run(line+line, to); err != nil {
		t.Fatal(err)
	}
	if err := run(line+"v,broken\n", to); err == nil {
		t.Error("a broken dump was accepted")
	}
	if written, _ := os.ReadFile(to); strings.Count(string(written), "v,00001.jpg") != 2 {
		t.Errorf("the first run's two lines should remain: %s", written)
	}
	if err := run(line, from); !usage.Is(err) {
		t.Errorf("writing over the input: got %v", err)
	}
}

func TestAPipeIsAnsweredLineByLine(t *testing.T) {
	corrector, err := correct.New(correct.Options{Rules: rules.Default(), Threshold: 0.5})
	in, questions, inErr := os.Pipe()
	answers, out, outErr := os.Pipe()
	rig.Must(t, err, inErr, outErr, answers.SetReadDeadline(time.Now().Add(rig.Patience)))
	defer func(in, out *os.File) { os.Stdin, os.Stdout = in, out }(os.Stdin, os.Stdout)
	os.Stdin, os.Stdout = in, out
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ended := make(chan error, 1)
	go func() {
		ended <- Job{Corrector: corrector, Threshold: 0.5}.RunFile(ctx, "-", "-", new(progress.Console))
	}()
	lines := bufio.NewReader(answers)
	for _, start := range []string{"v,00001.jpg,", "v,00002.jpg,"} {
		_, err := questions.WriteString(start + "0,0,9,9,0.9" + strings.Repeat(",0.9", rules.NumLabels) + "\n")
		answer, readErr := lines.ReadString('\n')
		if rig.Must(t, err, readErr); !strings.HasPrefix(answer, start) {
			t.Errorf("the answer to %s is %s", start, answer)
		}
	}
	interrupt()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted wait gave %v", err)
	}
	rig.Must(t, questions.Close())
}
