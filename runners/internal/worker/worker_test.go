package worker

import (
	"archive/zip"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var source = map[string]string{
	"go.mod":  "module example.com/tiny\n\ngo 1.26\n",
	"main.go": "//go:build wanted\n\npackage main\n\nfunc main() { print(\"the worker\") }\n",
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkBuild(t *testing.T, p program) {
	if runtime.GOOS != "linux" {
		t.Skip("the worker runs only on Linux")
	}
	path, remove, err := p.build(t.Context(), runtime.GOARCH)
	must(t, err)
	if arch, static := inspect(path); arch != runtime.GOARCH || !static {
		t.Errorf("built for %q; static is %v", arch, static)
	}
	if printed, err := exec.Command(path).CombinedOutput(); string(printed) != "the worker" {
		t.Errorf("it printed %q, %v", printed, err)
	}
	remove()
	if _, err := os.Stat(path); err == nil {
		t.Error("the build was left behind")
	}
}

func TestBuildFromACheckout(t *testing.T) {
	dir := t.TempDir()
	for name, text := range source {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	checkBuild(t, program{pkg: "example.com/tiny", dir: dir, tags: "wanted"})
}

func TestBuildAnInstalledVersion(t *testing.T) {
	proxy := t.TempDir()
	base := filepath.Join(proxy, "example.com/tiny/@v/v1.0.0")
	must(t, os.MkdirAll(filepath.Dir(base), 0o777))
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for name, text := range source {
		w, err := archive.Create("example.com/tiny@v1.0.0/" + name)
		must(t, err)
		_, err = w.Write([]byte(text))
		must(t, err)
	}
	must(t, errors.Join(archive.Close(),
		os.WriteFile(base+".zip", []byte(packed.String()), 0o666),
		os.WriteFile(base+".mod", []byte(source["go.mod"]), 0o666),
		os.WriteFile(base+".info", []byte(`{"Version":"v1.0.0"}`), 0o666),
		os.WriteFile(filepath.Join(filepath.Dir(base), "list"), []byte("v1.0.0\n"), 0o666)))
	t.Setenv("GOPROXY", "file://"+proxy)
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOFLAGS", "-modcacherw")
	t.Setenv("GOMODCACHE", t.TempDir())
	checkBuild(t, program{pkg: "example.com/tiny", version: "v1.0.0", tags: "wanted"})
}

func TestAFailedBuildSaysHowToBuild(t *testing.T) {
	t.Setenv("PATH", "")
	for want, p := range map[string]program{
		"CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go install example.com/tiny@v1.0.0": {pkg: "example.com/tiny", version: "v1.0.0"},
		"CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build -o worker .":               {pkg: "example.com/tiny"},
	} {
		_, _, err := p.build(t.Context(), "arm64")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--worker_binary") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
