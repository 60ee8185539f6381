package contract

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/runners/runnertest" //nolint:depguard // This package is a test suite.
)

// onRunners gives each runner a folder of its own.
func (p place) onRunners(test func(p place, runner string)) {
	testkit.OnRunners(p.T, func(t *testing.T, runner string) {
		test(place{t, p.system, Target{p.path(runner), p.Fetched}}, runner)
	})
}

func (p place) writeLines(runner, name string, opts files.WriteOptions, lines ...string) error {
	_, err := testkit.Try(p, runner, func(s beam.Scope) error {
		return files.WriteLines(s, beam.CreateList(s, lines), p.path(name), opts)
	})
	return err
}

func (p place) readLines(runner, name string, opts files.ReadOptions) []string {
	p.Helper()
	var got func() []string
	testkit.Run(p, runner, func(s beam.Scope) error {
		lines, err := files.ReadLines(s, []string{p.path(name)}, opts)
		if err == nil {
			got = testkit.Collect[string](s, lines)
		}
		return err
	})
	return slices.Sorted(slices.Values(got()))
}

func testWriteThenRead(p place) {
	p.onRunners(func(p place, runner string) {
		for _, name := range []string{"folder", "one.txt.gz"} {
			p.must(p.writeLines(runner, name, files.WriteOptions{}, "old"))
			if err := p.writeLines(runner, name, files.WriteOptions{}, "new"); !errors.Is(err, fs.ErrExist) {
				p.Errorf("writing %s again gave %v", name, err)
			}
			p.must(p.writeLines(runner, name, files.WriteOptions{Overwrite: true}, "a", "b"))
			p.equal(name, p.readLines(runner, name, files.ReadOptions{}), []string{"a", "b"})
		}
		p.equal("root", p.names(""), []string{"folder/", "one.txt.gz"})
		p.stat("folder/_SUCCESS")
		p.lacks("folder/_temporary")
	})
}

func testFailedJob(p place) {
	p.onRunners(func(p place, runner string) {
		p.must(p.writeLines(runner, "kept", files.WriteOptions{}, "old"))
		for _, name := range []string{"kept", "fresh", "fresh.txt"} {
			if err := p.writeLines(runner, name, files.WriteOptions{Overwrite: true}, "good", "not\none line"); err == nil {
				p.Errorf("the job for %s succeeded", name)
			}
		}
		p.equal("root", p.names(""), []string{"kept/"})
		p.equal("old output", p.readLines(runner, "kept", files.ReadOptions{}), []string{"old"})
	})
}

// Reaching each split by reading from the start would fetch 50 times the file.
func testHundredSplits(p place) {
	if p.Fetched == nil {
		p.Skip("the server does not count bytes")
	}
	lines := make([]string, 16_000)
	for i := range lines {
		lines[i] = fmt.Sprintf("%0255d", i)
	}
	p.onRunners(func(p place, runner string) {
		file := p.put("in.txt", strings.Join(lines, "\n"))
		before := p.Fetched()
		got := p.readLines(runner, "in.txt", files.ReadOptions{SplitSize: file.Size / 100})
		if !slices.Equal(got, lines) {
			p.Errorf("read %d lines, not the %d written", len(got), len(lines))
		}
		fetched := p.Fetched() - before
		if runner == runnertest.Twice {
			fetched /= 2
		}
		p.Logf("fetched %d bytes for a file of %d", fetched, file.Size)
		if fetched < file.Size || fetched > file.Size*11/10 {
			p.Error("want the file's size, and at most a tenth more")
		}
	})
}
