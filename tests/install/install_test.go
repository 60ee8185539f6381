// Package install gets sheaf as a user would, and runs it. Each test links a
// whole program, so they run only on request:
//
//	SHEAF_TEST_INSTALL=1 go test -count=1 -timeout=30m ./tests/install
package install

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const module = "github.com/sheaf/sheaf"

// A folder is a place to run commands, with more environment.
type folder struct {
	*testing.T
	dir string
	env []string
}

func newFolder(t *testing.T, env ...string) folder {
	return folder{t, t.TempDir(), append(env, "SHEAF_STORE=")}
}

// run returns what a command, which must succeed, wrote to standard output.
func (f folder) run(program string, args ...string) string {
	f.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(f.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = f.dir, append(os.Environ(), f.env...), &stderr
	printed, err := cmd.Output()
	if err != nil {
		f.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return string(printed)
}

func (f folder) prints(want, program string, args ...string) {
	f.Helper()
	if got := f.run(program, args...); !strings.Contains(got, want) {
		f.Errorf("%s %s printed no %q:\n%.2000s", program, strings.Join(args, " "), want, got)
	}
}

func checkout(t *testing.T) string {
	if os.Getenv("SHEAF_TEST_INSTALL") == "" {
		t.Skip("links whole programs; set SHEAF_TEST_INSTALL=1")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// checkCommand runs the main job in an empty folder, which it returns.
func checkCommand(t *testing.T, sheaf, version string) folder {
	f := newFolder(t)
	f.prints(version, sheaf, "version")
	for _, runner := range []string{"direct", "prism"} {
		f.prints(`"Barley Hill"`, sheaf, "run", "households", "--runner", runner)
	}
	f.prints("__start_sheaf", sheaf, "completion", "bash")
	f.prints("convert", sheaf, "__complete", "rdf", "co")
	return f
}

// It installs the last commit, and not the working tree.
func TestGoInstall(t *testing.T) {
	root := checkout(t)
	commit := strings.TrimSpace(folder{T: t, dir: root}.run("git", "rev-parse", "HEAD"))
	bin := t.TempDir()
	f := newFolder(t, "GOBIN="+bin, "GOPRIVATE="+filepath.Dir(module), "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+root+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	f.run("go", "install", module+"/cmd/sheaf@"+commit)
	checkCommand(t, filepath.Join(bin, "sheaf"), "sheaf v")
}

func TestReleaseAndOutsideModule(t *testing.T) {
	root := checkout(t)
	// An empty BUILD_FLAGS reuses the build cache.
	dist := newFolder(t, "DIST=.", "BUILD_FLAGS=")
	name := "sheaf_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	dist.run(filepath.Join(root, "scripts", "release"), "v1.2.3", runtime.GOOS+"/"+runtime.GOARCH)
	dist.prints(name+".tar.gz", "cat", "sheaf_v1.2.3_checksums.txt")
	dist.prints(name+"/LICENSE", "tar", "-tzf", name+".tar.gz")
	dist.run("tar", "-xzf", name+".tar.gz")
	home := checkCommand(t, filepath.Join(dist.dir, name, "sheaf"), "sheaf v1.2.3 ")

	outside := outsideModule(t, root)
	outside.run("go", "build", "-ldflags=-s", "-o", home.dir, "./app")
	for _, runner := range []string{"direct", "prism"} {
		if got := home.run("./app", runner, "local:.sheaf"); got != "Town 94110 has 3 homes\n" {
			t.Errorf("on %s the outside program printed %q", runner, got)
		}
	}
}

func TestJoinLinksNoStore(t *testing.T) {
	linked := outsideModule(t, checkout(t)).run("go", "list", "-deps", "./joinonly")
	if !strings.Contains(linked, module+"/join\n") {
		t.Fatalf("the program does not link the join:\n%s", linked)
	}
	for _, heavy := range []string{"cockroachdb/pebble", "go/bigtable", "aws-sdk", "api/dataflow"} {
		if strings.Contains(linked, heavy) {
			t.Errorf("a program that imports only the join links %s", heavy)
		}
	}
}

// outsideModule requires the checkout, and the same versions of its dependencies.
func outsideModule(t *testing.T, root string) folder {
	f := newFolder(t, "GOWORK=off")
	if err := os.CopyFS(f.dir, os.DirFS("testdata/outside")); err != nil {
		t.Fatal(err)
	}
	f.run("cp", filepath.Join(root, "go.mod"), filepath.Join(root, "go.sum"), ".")
	f.run("go", "mod", "edit", "-module=example.com/outside", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	return f
}
