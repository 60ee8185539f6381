// Package interop tests sheaf against the Java libraries whose formats it
// shares. The script tests/interop/run builds them and starts the tests, which
// plain "go test" skips.
package interop

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// setting returns a variable that tests/interop/run sets.
func setting(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skip("needs Java: run tests/interop/run")
	}
	return value
}

// A program is a class of the Java project, on the current libraries or, for
// those that older names, on their older releases.
type program struct {
	classpath, class string
}

func java(t *testing.T, class string, older ...string) program {
	t.Helper()
	classpath := setting(t, "SHEAF_INTEROP_CLASSPATH")
	for _, name := range older {
		classpath = filepath.Join("java", "target", "older", name+".jar") + ":" + classpath
	}
	return program{classpath, class}
}

// run returns the lines that the program prints.
func (p program) run(t *testing.T, input []byte, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "java", slices.Concat([]string{"-XX:TieredStopAtLevel=1", "-cp", p.classpath, p.class}, args)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", p.class, err, &stderr)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

// A cell is an HBase or Accumulo cell on its way to Java. Kind is HBase's code.
type cell struct {
	file                               string
	row, family, qualifier, visibility string
	timestamp                          int64
	kind                               int
	value                              string
}

const put = 4

func encode(cells []cell) (text []byte) {
	for _, c := range cells {
		text = fmt.Appendf(text, "%s,%x,%x,%x,%x,%d,%d,%x\n", c.file, c.row, c.family, c.qualifier, c.visibility, c.timestamp, c.kind, c.value)
	}
	return text
}

// expectLines compares two lists in any order, and shows their first difference.
func expectLines(t *testing.T, got, want []string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d of %d is\n%.300q, want\n%.300q", i, len(got), got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
}
