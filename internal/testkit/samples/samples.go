// Package samples gives tests the files that Hadoop and Avro wrote, and their
// recorded contents.
package samples

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Path returns the path of a sample, such as "codecs/none.seq".
func Path(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "..", "..", "..", "..", "io", "files", "testdata", "hadoop", name)
}

// Glob returns the names of the samples that match, and fails if none does.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(Path(pattern))
	if len(paths) == 0 {
		t.Fatalf("no samples match %s: %v", pattern, err)
	}
	for i, path := range paths {
		paths[i] = path[len(Path(""))+1:]
	}
	return paths
}

// Bytes returns a sample's contents.
func Bytes(t testing.TB, name string) []byte {
	t.Helper()
	b, err := os.ReadFile(Path(name))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// Pair is a recorded key and value.
type Pair struct{ Key, Value any }

// Expected returns the lines of the .jsonl file beside a sample.
func Expected[T any](t testing.TB, name string) []T {
	t.Helper()
	return Lines[T](t, Bytes(t, strings.TrimSuffix(name, filepath.Ext(name))+".jsonl"))
}

// Lines decodes JSON Lines, keeping the digits of numbers.
func Lines[T any](t testing.TB, text []byte) []T {
	t.Helper()
	var lines []T
	decoder := json.NewDecoder(bytes.NewReader(text))
	for decoder.UseNumber(); decoder.More(); {
		var line T
		if err := decoder.Decode(&line); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, line)
	}
	return lines
}
