// Package e2e tests the sheaf command as users run it: as a process, with files.
package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/cli"
	"github.com/sheaf/sheaf/internal/testkit"
)

// asSheaf makes the test binary act as the command, which saves linking another.
const asSheaf = "SHEAF_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asSheaf) != "" {
		os.Args[0] = "sheaf"
		cli.Main()
	}
	testkit.Main(m)
}

// A shell runs sheaf in a folder of its own, which also holds its default store.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T) *shell {
	// Under -race, each process would otherwise wait a second before it exits.
	return &shell{t: t, dir: t.TempDir(), env: []string{asSheaf + "=1", "SHEAF_STORE=", "GORACE=atexit_sleep_ms=0"}}
}

// clone returns a shell with a copy of this one's files and store.
func (sh *shell) clone(t *testing.T) *shell {
	clone := newShell(t)
	if err := os.CopyFS(clone.dir, os.DirFS(sh.dir)); err != nil {
		t.Fatal(err)
	}
	return clone
}

// An outcome is what a run of sheaf printed and returned.
type outcome struct {
	stdout, stderr string
	status         int
}

// lines returns the lines of standard output, sorted.
func (o outcome) lines() []string { return sortedLines(o.stdout) }

func sortedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	slices.Sort(lines)
	return lines
}

func (sh *shell) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		sh.t.Fatal(err)
	}
	cmd := exec.CommandContext(sh.t.Context(), self, args...)
	cmd.Dir, cmd.Env = sh.dir, append(os.Environ(), sh.env...)
	return cmd
}

// try runs sheaf, whatever comes of it.
func (sh *shell) try(args ...string) outcome {
	sh.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := sh.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		sh.t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// ok runs sheaf, which must succeed.
func (sh *shell) ok(args ...string) outcome {
	sh.t.Helper()
	o := sh.try(args...)
	if o.status != 0 {
		sh.t.Fatalf("sheaf %s: exit status %d\n%s", strings.Join(args, " "), o.status, o.stderr)
	}
	return o
}

// fails runs sheaf, which must exit with status and a message that holds want
// and none of Beam's internals.
func (sh *shell) fails(status int, want string, args ...string) outcome {
	sh.t.Helper()
	o := sh.try(args...)
	if o.status != status || !strings.Contains(o.stderr, want) || strings.Contains(o.stderr, "goroutine ") || strings.Contains(o.stderr, "DoFn[") {
		sh.t.Errorf("sheaf %s: exit status %d, want %d and %q\n%s", strings.Join(args, " "), o.status, status, want, o.stderr)
	}
	return o
}

func (sh *shell) path(name string) string { return filepath.Join(sh.dir, name) }

func (sh *shell) write(name, text string) {
	sh.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(sh.path(name)), 0o777), os.WriteFile(sh.path(name), []byte(text), 0o666)); err != nil {
		sh.t.Fatal(err)
	}
}

func (sh *shell) read(name string) string {
	sh.t.Helper()
	data, err := os.ReadFile(sh.path(name))
	if err != nil {
		sh.t.Fatal(err)
	}
	return string(data)
}

func (sh *shell) exists(name string) bool {
	_, err := os.Stat(sh.path(name))
	return err == nil
}
