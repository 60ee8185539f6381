// Package remote is what the tests of the distributed runners share: the sheaf
// command, worker processes, and jobs whose results must equal the direct runner's.
package remote

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	beamlog "github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"github.com/sheaf/sheaf/cli"
	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/runners"
)

// asSheaf makes the test binary act as the command, which saves linking another.
const asSheaf = "SHEAF_TEST_AS_COMMAND"

// Main is the TestMain of a package that uses this one.
func Main(m *testing.M) {
	switch {
	case os.Getenv(asSheaf) == "":
		// Beam's job server and artifact client run in the test's own process.
		runners.Init() // It would replace the logger.
		beamlog.SetLogger(&beamlog.Standard{Level: beamlog.SevFatal})
		slog.SetDefault(slog.New(slog.DiscardHandler))
		testkit.Main(m)
	case os.Args[1] == OwnProgram:
		if err := ownProgram(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
	default:
		os.Args[0] = "sheaf"
		cli.Main()
	}
}

// NewRoot returns an unused folder, with its final slash, in the bucket of fakecloud.GCS.
func NewRoot() string { return "gs://bucket/" + rand.Text() + "/" }

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Self returns the path of the binary that [Command] runs.
func Self(t testing.TB) string {
	self, err := os.Executable()
	Must(t, err)
	return self
}

// Command prepares a run of sheaf in an empty folder.
func Command(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), Self(t), args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), asSheaf+"=1", "SHEAF_STORE=")
	return cmd
}

// Expect runs sheaf, which must exit with status and print each of want.
func Expect(t testing.TB, args []string, status int, want ...string) {
	t.Helper()
	cmd := Command(t, args...)
	printed, _ := cmd.CombinedOutput()
	lacks := slices.ContainsFunc(want, func(text string) bool { return !bytes.Contains(printed, []byte(text)) })
	if got := cmd.ProcessState.ExitCode(); got != status || lacks || bytes.Contains(printed, []byte("goroutine ")) {
		t.Fatalf("sheaf %s\nexit status %d, want %d and %q\n%s", strings.Join(args, " "), got, status, want, printed)
	}
}

// Counters runs a command that must succeed, and returns its counters.
func Counters(t testing.TB, args ...string) map[string]int64 {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	Expect(t, slices.Concat(args, []string{"--report", path}), 0)
	return Reported(t, path)
}

// Reported returns the counters in a file that --report wrote.
func Reported(t testing.TB, path string) map[string]int64 {
	t.Helper()
	var report struct{ Counters map[string]int64 }
	Must(t, json.Unmarshal(Read(t, path), &report))
	return report.Counters
}

// Write stores a file in any file system, and returns its path.
func Write(t testing.TB, path, text string) string {
	t.Helper()
	system, err := vfs.Of(path)
	Must(t, err)
	w, err := system.Create(t.Context(), path)
	Must(t, err)
	_, err = io.WriteString(w, text)
	Must(t, errors.Join(err, w.Close()))
	return path
}

// Copy sends w the decompressed contents of a file, or of all those in a folder.
func Copy(t testing.TB, w io.Writer, path string) {
	t.Helper()
	matched, err := files.Match(t.Context(), path)
	Must(t, err)
	for _, file := range matched {
		r, err := files.Open(t.Context(), file)
		Must(t, err)
		_, err = io.Copy(w, r)
		Must(t, errors.Join(err, r.Close()))
	}
}

// Read returns what Copy would send.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	var data bytes.Buffer
	Copy(t, &data, path)
	return data.Bytes()
}

// Lines returns the lines of what Read returns, sorted.
func Lines(t testing.TB, path string) []string {
	t.Helper()
	return slices.Sorted(strings.Lines(string(Read(t, path))))
}

// Exists reports whether there is a file or a folder at path.
func Exists(t testing.TB, path string) bool {
	t.Helper()
	system, err := vfs.Of(path)
	Must(t, err)
	if _, err = system.Stat(t.Context(), path); errors.Is(err, os.ErrNotExist) {
		return false
	}
	Must(t, err)
	return true
}
