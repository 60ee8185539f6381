//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testkit/outside"
)

// A faultJob writes either to the path output, or to tables that dump prints.
type faultJob struct {
	name, command string
	output, dump  string
}

var faultJobs = []faultJob{
	{name: "import", command: "kiji import --table default/more h.jsonl", dump: "kiji scan default/more"},
	{name: "gather", command: "gather --gatherer family-size --reducer long-sum --input default/households -o sizes", output: "sizes"},
	{name: "join", command: "join --key id left.csv right.csv -o joined", output: "joined"},
	{name: "convert", command: "rdf convert data.nt -o data.ttl", output: "data.ttl"},
	{name: "load", command: "rya load data.nt", dump: "rya export --layout osp"},
	{name: "overwrite", command: "rdf convert data.nt -o old --overwrite", output: "old"},
}

// faultInputs makes a folder with each job's inputs, and a store that earlier jobs filled.
func faultInputs(t *testing.T) *shell {
	sh := newShell(t)
	households, _, _ := generateHouseholds(30_000)
	sh.write("h.jsonl", households)
	var left, right, triples strings.Builder
	for i := range 60_000 {
		fmt.Fprintf(&left, "%d,left %d\n", i, i)
		fmt.Fprintf(&right, "%d,right %d\n", i/2, i)
		fmt.Fprintf(&triples, "<http://example.org/%d> <http://example.org/p%d> \"value %d\" .\n", i/4, i%4, i)
	}
	sh.write("left.csv", "id,a\n"+left.String())
	sh.write("right.csv", "id,b\n"+right.String())
	sh.write("data.nt", triples.String())
	layout, err := os.ReadFile("../../pipelines/households/layout.json")
	if err != nil {
		t.Fatal(err)
	}
	sh.write("layout.json", strings.Replace(string(layout), `"households"`, `"more"`, 1))
	sh.ok("run", "households", "--households", "h.jsonl", "-o", "old")
	sh.ok("kiji", "create-table", "--table", "default/more", "--layout", "layout.json")
	return sh
}

// whole returns the sorted lines of an output, or nil if it does not look whole.
func (sh *shell) whole(output string) []string {
	if filepath.Ext(output) != "" && sh.exists(output) {
		return sortedLines(sh.read(output))
	}
	if output == "" || !sh.exists(output+"/_SUCCESS") {
		return nil
	}
	parts, _ := filepath.Glob(sh.path(output + "/part-*"))
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(sh.read(filepath.Join(output, filepath.Base(part))))
	}
	return append(sortedLines(text.String()), "_SUCCESS")
}

func (sh *shell) resultOf(job faultJob) []string {
	if job.dump != "" {
		return sh.ok(strings.Fields(job.dump)...).lines()
	}
	return sh.whole(job.output)
}

func (sh *shell) staging() []string {
	inFolders, _ := filepath.Glob(sh.path("*/_temporary"))
	besideFiles, _ := filepath.Glob(sh.path(".*_temporary"))
	return append(inFolders, besideFiles...)
}

// afterFaults runs each job under a fault, rounds times. The fault is given how
// long a clean run takes, and returns the job's exit status.
func afterFaults(t *testing.T, rounds int, fault func(sh *shell, args []string, usual time.Duration) int) {
	inputs := faultInputs(t)
	const earlier = "rya export --prefix households_"
	kept := inputs.ok(strings.Fields(earlier)...).stdout
	for _, job := range faultJobs {
		args := strings.Fields(job.command)
		clean := inputs.clone(t)
		start := time.Now()
		clean.ok(args...)
		usual := time.Since(start)
		old, want := inputs.whole(job.output), clean.resultOf(job)
		for round := range rounds {
			t.Run(fmt.Sprint(job.name, round), func(t *testing.T) {
				sh := inputs.clone(t)
				status := fault(sh, args, usual)
				left := sh.whole(job.output)
				switch {
				case status == 0 && !slices.Equal(sh.resultOf(job), want):
					t.Fatal("it succeeded with a wrong result")
				case status == 1 && (!slices.Equal(left, old) || len(sh.staging()) > 0):
					t.Fatalf("it failed, and changed its output or left %v", sh.staging())
				case left != nil && !slices.Equal(left, old) && !slices.Equal(left, want):
					t.Fatal("it left a part of its output, which looks whole")
				}
				if got := sh.ok(strings.Fields(earlier)...).stdout; got != kept {
					t.Error("the store lost what an earlier job finished")
				}
				if slices.Equal(left, want) {
					return
				}
				sh.ok(args...)
				if !slices.Equal(sh.resultOf(job), want) || len(sh.staging()) > 0 {
					t.Errorf("running it again gave a wrong result, or left %v", sh.staging())
				}
			})
		}
	}
}

// SHEAF_TEST_SIGNALS sets how many times each job gets each signal.
func TestSignalsAtRandomMoments(t *testing.T) {
	rounds, err := strconv.Atoi(os.Getenv("SHEAF_TEST_SIGNALS"))
	if err != nil {
		rounds = 2
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(signal), 0))
			afterFaults(t, rounds, func(sh *shell, args []string, usual time.Duration) int {
				var stderr bytes.Buffer
				cmd := sh.command(args...)
				cmd.Stderr = &stderr
				if err := cmd.Start(); err != nil {
					sh.t.Fatal(err)
				}
				// The first part of a run is the program's start.
				time.Sleep(time.Duration((0.3 + 0.7*random.Float64()) * float64(usual)))
				_ = cmd.Process.Signal(signal)
				_ = cmd.Wait()
				status := cmd.ProcessState.ExitCode()
				if status > 1 || status == 1 && !strings.HasSuffix(stderr.String(), "sheaf: interrupted\n") {
					sh.t.Errorf("exit status %d:\n%s", status, &stderr)
				}
				return status
			})
		})
	}
}

// A limit on the size of files fails writes as a full disk does, and needs no privileges.
func TestFullDisk(t *testing.T) {
	posixShell := outside.Program(t, "sh")
	afterFaults(t, 1, func(sh *shell, args []string, _ time.Duration) int {
		cmd := sh.command(args...)
		cmd.Path, cmd.Args = posixShell, append([]string{"sh", "-c", `ulimit -f 64 && exec "$@"`, "sh"}, cmd.Args...)
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 1 || !bytes.Contains(output, []byte("file too large")) || bytes.Contains(output, []byte("goroutine")) {
			sh.t.Errorf("exit status %d:\n%s", cmd.ProcessState.ExitCode(), output)
		}
		return 1
	})
}

func TestUnwritableOutput(t *testing.T) {
	sh := newShell(t)
	sh.write("a.nt", "<a:s> <a:p> <a:o> .\n")
	sh.write("file", "")
	sh.fails(1, "not a directory", "rdf", "convert", "a.nt", "-o", "file/out.nt")
	sh.fails(1, "not a directory", "rdf", "convert", "a.nt", "-o", "out.nt", "--rejects", "file/bad.jsonl")
	sh.fails(1, "not a directory", "rdf", "convert", "a.nt", "-o", "out.nt", "--report", "file/report.json")
	sh.write("folder/file", "")
	sh.fails(1, "is a folder", "rdf", "convert", "a.nt", "-o", "out.nt", "--report", "folder")
	if sh.exists("out.nt") {
		t.Error("a failed job left its output")
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	sh := faultInputs(t)
	for _, command := range []string{"rdf convert data.nt", "join --key id left.csv right.csv", "kiji scan default/households", "rya export --prefix households_"} {
		for _, runner := range []string{"direct", "prism"} {
			var stderr bytes.Buffer
			cmd := sh.command(append(strings.Fields(command), "--runner", runner)...)
			cmd.Stderr = &stderr
			if line, err := firstLine(cmd); err != nil || line == "" {
				t.Fatalf("%s: printed %q, error %v\n%s", command, line, err, &stderr)
			}
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 141 || strings.Contains(stderr.String(), "sheaf") {
				t.Errorf("%s on %s: exit status %d:\n%s", command, runner, cmd.ProcessState.ExitCode(), &stderr)
			}
		}
	}
}

// firstLine starts cmd and reads from it as "head -1" does.
func firstLine(cmd *exec.Cmd) (string, error) {
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	defer stdout.Close()
	return bufio.NewReader(stdout).ReadString('\n')
}
