package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/zeebo/xxh3"
)

// An env is where cases keep their files. All its paths are absolute.
type env struct {
	root    string // the checkout
	dir     string // inputs and peers, kept between runs
	scratch string // removed at exit
	work    string // each contender's working folder, emptied before each run
	binary  string
	scale   float64
	runner  string // for each case's first contender, if set
}

func newEnv(dir, binary string, scale float64) (*env, error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil || len(root) < 2 {
		return nil, errors.New("run this within a checkout of sheaf")
	}
	e := &env{root: string(root[:len(root)-1]), scale: scale}
	if e.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(e.dir, 0o777); err != nil {
		return nil, err
	}
	if e.scratch, err = os.MkdirTemp(e.dir, "run-"); err != nil {
		return nil, err
	}
	e.work = filepath.Join(e.scratch, "work")
	if binary != "" {
		e.binary, err = filepath.Abs(binary)
		return e, err
	}
	e.binary = filepath.Join(e.scratch, "sheaf")
	return e, setUp(e.root, "go", "build", "-o", e.binary, "./cmd/sheaf")
}

// setUp runs an untimed command in dir, and shows its output only if it fails.
func setUp(dir string, command ...string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command[0], err, output[max(len(output)-2000, 0):])
	}
	return nil
}

// size scales the usual size of an input.
func (e *env) size(usual int) int { return max(int(float64(usual)*e.scale), 1) }

// sheaf returns a command line of sheaf's.
func (e *env) sheaf(args ...string) []string { return append([]string{e.binary}, args...) }

// output returns the path of a file in the working folder.
func (e *env) output(name string) string { return filepath.Join(e.work, name) }

// cached returns the path of an input, a file or a folder, which create makes at
// the path that it is given if this scale does not have it yet.
func (e *env) cached(name string, create func(path string) error) (string, error) {
	path := filepath.Join(e.dir, fmt.Sprintf("x%g", e.scale), name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	unfinished := filepath.Join(e.scratch, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), create(unfinished)); err != nil {
		return "", err
	}
	return path, os.Rename(unfinished, path)
}

// input is cached for a file that generate writes. The name seeds random.
func (e *env) input(name string, generate func(w *bufio.Writer, random *rand.Rand)) (string, error) {
	return e.cached(name, func(path string) error {
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		w := bufio.NewWriterSize(f, 1<<20)
		generate(w, rand.New(rand.NewPCG(xxh3.HashString(name), 0)))
		return errors.Join(w.Flush(), f.Close())
	})
}

// lines returns a contender.result that digests the lines, in any order, of the
// files in the working folder that match a glob.
func (e *env) lines(glob string) func() (string, error) {
	return func() (string, error) {
		paths, _ := filepath.Glob(e.output(glob))
		if len(paths) == 0 {
			return "", fmt.Errorf("no output matches %s", glob)
		}
		var d digest
		for _, path := range paths {
			f, err := os.Open(path)
			if err != nil {
				return "", err
			}
			if err := errors.Join(d.addLines(f), f.Close()); err != nil {
				return "", err
			}
		}
		return d.String(), nil
	}
}

// A digest identifies a multiset of records.
type digest struct{ count, sum uint64 }

func (d *digest) add(record []byte) { d.count, d.sum = d.count+1, d.sum+xxh3.Hash(record) }

func (d *digest) addLines(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 1<<30)
	for lines.Scan() {
		d.add(lines.Bytes())
	}
	return lines.Err()
}

func (d digest) String() string { return fmt.Sprintf("%d records, sum %016x", d.count, d.sum) }
