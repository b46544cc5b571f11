package gps

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

var (
	errNoExifTool = errors.New("ExifTool is not installed, so GPS inside videos is not read; on Debian or Ubuntu, install libimage-exiftool-perl")
	errGaveUp     = errors.New("ExifTool failed on three videos in a row, so GPS inside videos is no longer read")
)

// ExifTool waits for ever at the end of its input. So the shell tells it to stop then, which ends it
// even if this program is killed. File names go to its input, and never through the shell.
const stayOpen = `{ cat; printf '\n-stay_open\nFalse\n'; } | { exiftool -config '' -stay_open True -@ -; kill 0; }`

var arguments = []string{
	"-api", "LargeFileSupport=1", "-n", "-a", "-G3", "-s2",
	"-ExifToolVersion", "-Warning", "-SampleTime", "-SampleDuration", "-GPS*",
}

const maxAnswerBytes = 256 << 20

// exiftool is one process, which reads one video after another.
type exiftool struct {
	ctx      context.Context
	patience time.Duration // for one video, and again for each gigabyte of it
	failures int           // in a row

	process    *exec.Cmd // nil until it is needed, and after a failure
	stop       context.CancelFunc
	input      io.WriteCloser
	output     *bufio.Scanner
	complaints bytes.Buffer
}

// read returns nil if the video holds no fix.
func (e *exiftool) read(path string, isMP4 bool) (*log, error) {
	if e.failures >= 3 {
		return nil, errGaveUp
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	path, err = filepath.Abs(path) // so that it cannot be taken for an option or a comment
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(path, "\r\n") { // ExifTool takes one argument from each line
		dir, err := os.MkdirTemp("", "roadstream")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		link := filepath.Join(dir, "video")
		if err := os.Symlink(path, link); err != nil {
			return nil, err
		}
		path = link
	}
	// Some cameras put fixes in a part of a transport stream that they do not declare, which needs -ee3.
	// In an MP4, that would parse every frame.
	depth := "-ee3"
	if isMP4 {
		depth = "-ee"
	}
	answer, err := e.ask(depth, path, e.patience*time.Duration(1+info.Size()>>30))
	if err != nil {
		return nil, err
	}
	return parseTags(answer)
}

func (e *exiftool) ask(depth, path string, limit time.Duration) (string, error) {
	if e.process == nil {
		if err := e.start(); err != nil {
			return "", err
		}
	}
	timer := time.AfterFunc(limit, e.stop)
	fmt.Fprintf(e.input, "%s\n%s\n%s\n-execute\n", depth, strings.Join(arguments, "\n"), path) // a failure shows in the answer
	var answer strings.Builder
	ready := false
	for !ready && answer.Len() < maxAnswerBytes && e.output.Scan() {
		ready = e.output.Text() == "{ready}"
		answer.WriteString(e.output.Text() + "\n")
	}
	inTime := timer.Stop()
	if ready && inTime {
		e.failures = 0
		return answer.String(), nil
	}
	e.stop()
	_ = e.process.Wait() // it has just been killed
	e.process = nil
	e.failures++
	if !inTime {
		return "", fmt.Errorf("ExifTool gave no answer in %v", limit)
	}
	complaints := strings.TrimSpace(e.complaints.String())
	return "", fmt.Errorf("ExifTool stopped: %.200q", complaints[strings.LastIndex(complaints, "\n")+1:])
}

func (e *exiftool) start() error {
	if _, err := exec.LookPath("exiftool"); err != nil {
		return errNoExifTool
	}
	ctx, stop := context.WithCancel(e.ctx)
	process := exec.CommandContext(ctx, "/bin/sh", "-c", stayOpen)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // which is also all that `kill 0` reaches
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	e.complaints.Reset()
	process.Stderr = &e.complaints
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, process.Start()); err != nil {
		stop()
		return err
	}
	e.process, e.stop, e.input, e.output = process, stop, input, bufio.NewScanner(output)
	e.output.Buffer(nil, maxAnswerBytes)
	return nil
}
