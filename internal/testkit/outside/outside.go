// Package outside finds what a test needs from outside the repository. It does
// not import Beam, so the tests of codecs stay quick to link.
package outside

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Shared returns the path of a public test file, which is kept outside the
// repository in the folder "shared" beside it. See [Missing] if it is absent.
func Shared(t testing.TB, path string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path = filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", path)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "public test file "+path)
	}
	return path
}

// Program returns the path of an outside program. See [Missing] if it is absent.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "program "+name)
	}
	return path
}

// Missing skips a test that lacks something. Under CI=true it fails instead.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("needs the %s", what)
	}
	t.Skipf("needs the %s", what)
}
