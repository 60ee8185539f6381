// Command bench measures sheaf beside its peers. For each case it generates
// seeded inputs, runs the contenders in turn as whole processes, checks that
// their results agree, and prints wall time, CPU time, peak memory and the ratio.
//
//	go run ./tests/bench -run 'join|rdf' -scale 1
//
// It needs GNU time. A peer that is not installed is reported and left out;
// docs/performance.md says how to install them.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/runners"
)

// A benchCase compares ways of doing one job. Each file adds its own from init.
type benchCase struct {
	name string // AREA/JOB/VARIANT, such as "join/command/tsv-uniform"
	// prepare makes the inputs. The first contender is sheaf.
	prepare func(*env) ([]contender, error)
}

var cases []benchCase

// A contender is one process to measure.
type contender struct {
	name    string
	command []string // run in env.work
	stdout  string   // a file in env.work that takes standard output, if set
	// target is the least ratio of this peer's time to sheaf's that is aimed for.
	target float64
	// before, if set, runs untimed ahead of each run, in an empty env.work.
	before func() error
	// result digests the output. It must be the same for all contenders that have it.
	result func() (string, error)
	// runner, if set, replaces the runner of a command of sheaf's or of a child.
	runner string
	// missing, if set, says why the contender cannot run here.
	missing error
}

func main() {
	runners.Init()
	testkit.StayOnLoopback()
	var err error
	if len(os.Args) > 2 && os.Args[1] == "child" {
		err = children[os.Args[2]](os.Args[3:])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	cache, _ := os.UserCacheDir()
	var (
		pattern = flag.String("run", "", "run the cases that match this regular expression")
		peers   = flag.String("peers", "", "run only the peers that match this regular expression")
		list    = flag.Bool("list", false, "list the cases")
		scale   = flag.Float64("scale", 1, "multiply the usual size of the inputs by this")
		repeat  = flag.Int("repeat", 3, "report the median of this many runs; a run over ten seconds is not repeated")
		runner  = flag.String("runner", "", "run sheaf, the first contender of each case, on this runner; the targets do not apply")
		dir     = flag.String("dir", filepath.Join(cache, "sheaf-bench"), "keep inputs and peers here")
		binary  = flag.String("sheaf", "", "measure this binary instead of building one")
		save    = flag.String("save", "", "merge the results into this JSON file")
		page    = flag.String("publish", "", "run nothing, and write the results in the -save file into this Markdown page")
	)
	flag.Parse()
	if *page != "" {
		return publish(*save, *page)
	}
	chosen, err := regexp.Compile(*pattern)
	chosenPeers, peersErr := regexp.Compile(*peers)
	if err := cmp.Or(err, peersErr); err != nil {
		return err
	}
	cases = slices.DeleteFunc(cases, func(c benchCase) bool { return !chosen.MatchString(c.name) })
	if len(cases) == 0 {
		return fmt.Errorf("no case matches %q", *pattern)
	}
	if *list {
		for _, c := range cases {
			fmt.Println(c.name)
		}
		return nil
	}
	e, err := newEnv(*dir, *binary, *scale)
	if err != nil {
		return err
	}
	defer os.RemoveAll(e.scratch)
	e.runner = *runner
	var failures error
	var all []row
	defer func() { printRanking(all) }()
	for _, c := range cases {
		rows, err := e.compare(c, chosenPeers, *repeat)
		printRows(rows)
		all = append(all, rows...)
		if err == nil && *save != "" {
			err = saveRows(*save, rows)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", c.name, err))
		}
	}
	return failures
}

// installed returns why a program cannot be run, for contender.missing.
func installed(program string) error {
	_, err := exec.LookPath(program)
	return err
}

// pythonModule is installed for a module of python3.
func pythonModule(name string) error {
	if exec.Command("python3", "-c", "import "+name).Run() != nil {
		return fmt.Errorf("python3 cannot import %s", name)
	}
	return nil
}
