package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Each folder in testdata/stored was written by a release, and never changes. Its
// transcript has commands, each with the sorted lines that the release printed.
func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	releases, err := filepath.Glob("testdata/stored/*")
	if err != nil || len(releases) == 0 {
		t.Fatalf("found %v, error %v", releases, err)
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			sh := newShell(t)
			sh.env = append(sh.env, "SHEAF_STORE=local:store")
			if err := os.CopyFS(sh.dir, os.DirFS(release)); err != nil {
				t.Fatal(err)
			}
			for _, step := range strings.Split("\n"+sh.read("transcript.txt"), "\n$ ")[1:] {
				command, want, _ := strings.Cut(step, "\n")
				if diff := cmp.Diff(sortedLines(want), sh.ok(sheafCommands(t, command)[0]...).lines()); diff != "" {
					t.Errorf("%s (-want +got):\n%s", command, diff)
				}
			}

			const added = `<http://example.org/cat> <http://example.org/saw> "a white fox" .`
			before := sh.ok("rya", "search", "fox").stdout
			sh.write("more.nt", added)
			sh.ok("rya", "load", "more.nt")
			if diff := cmp.Diff(sortedLines(before+added), sh.ok("rya", "search", "fox").lines()); diff != "" {
				t.Errorf("after a further load (-want +got):\n%s", diff)
			}
		})
	}
}
