package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
)

// A program is a main package and the place that it was built from.
type program struct {
	pkg     string
	version string // set if it was built by "go install pkg@version"
	dir     string // of its source, if that is on this machine
	tags    string
}

func thisProgram() (p program) {
	if info, ok := debug.ReadBuildInfo(); ok {
		p.pkg = info.Path
		// A checkout has a version too, but no sum.
		if info.Main.Sum != "" {
			p.version = info.Main.Version
		}
		for _, setting := range info.Settings {
			if setting.Key == "-tags" {
				p.tags = setting.Value
			}
		}
	}
	callers := make([]uintptr, 256)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if frame.Function == "main.main" {
			if _, err := os.Stat(frame.File); err == nil {
				p.dir = filepath.Dir(frame.File)
			}
		}
	}
	return p
}

func target(arch string) string { return "CGO_ENABLED=0 GOOS=linux GOARCH=" + arch }

// arguments returns those of the go command that builds the program as output.
func (p program) arguments(output string) []string {
	args := []string{"build", "-o", output, p.pkg}
	if p.version != "" {
		args = []string{"install", p.pkg + "@" + p.version}
	} else if p.dir != "" {
		args[3] = "."
	}
	if p.tags != "" {
		args = append([]string{args[0], "-tags=" + p.tags}, args[1:]...)
	}
	return args
}

func (p program) build(ctx context.Context, arch string) (path string, remove func(), err error) {
	dir, err := os.MkdirTemp("", "sheaf-worker-")
	if err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) }
	if path, err = p.compile(ctx, arch, dir); err == nil {
		return path, remove, nil
	}
	remove()
	where := ""
	if p.version == "" {
		where = ", in the folder of its main package,"
		p.dir = "."
	}
	return "", nil, fmt.Errorf("cannot build the worker: %w\n"+
		"Pass --worker_binary with a linux/%s release of this program. To make one%s run:\n  %s go %s",
		err, arch, where, target(arch), strings.Join(p.arguments("worker"), " "))
}

func (p program) compile(ctx context.Context, arch, dir string) (string, error) {
	if p.version == "" && p.dir == "" {
		return "", errors.New("the program's source is not on this machine")
	}
	output := filepath.Join(dir, "worker")
	cmd := exec.CommandContext(ctx, "go", p.arguments(output)...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), strings.Fields(target(arch))...)
	if p.version != "" {
		// "go install" puts a program for another platform only below GOPATH.
		cache, err := exec.CommandContext(ctx, "go", "env", "GOMODCACHE").Output()
		if err != nil {
			return "", err
		}
		cmd.Dir = dir
		cmd.Env = append(cmd.Env, "GOBIN=", "GOPATH="+dir, "GOMODCACHE="+string(bytes.TrimSpace(cache)))
	}
	if printed, err := cmd.CombinedOutput(); err != nil {
		return "", errors.New(strings.TrimSpace(fmt.Sprintf("%v\n%s", err, printed)))
	}
	if p.version == "" {
		return output, nil
	}
	bin := filepath.Join(dir, "bin")
	if runtime.GOOS != "linux" || runtime.GOARCH != arch {
		bin = filepath.Join(bin, "linux_"+arch)
	}
	installed, err := os.ReadDir(bin)
	if err != nil || len(installed) == 0 {
		return "", fmt.Errorf("go install left nothing in %s", bin)
	}
	return filepath.Join(bin, installed[0].Name()), nil
}
