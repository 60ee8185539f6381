// Package dataflow tests submission against fakes of the Dataflow API and of
// Cloud Storage, and then runs what was staged.
package dataflow

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	df "google.golang.org/api/dataflow/v1b3"

	"github.com/sheaf/sheaf/internal/fakecloud"
	"github.com/sheaf/sheaf/tests/internal/remote"
)

func TestMain(m *testing.M) { remote.Main(m) }

const (
	staging   = "gs://bucket/staging"
	statement = "<urn:s> <urn:p> <urn:o> .\n"
)

func TestDataflow(t *testing.T) {
	fakecloud.GCS(t)
	run := func(name string, test func(*testing.T, *service)) {
		t.Run(name, func(t *testing.T) { test(t, startService(t)) })
	}
	run("Refusals", testRefusals)
	run("FlagsPassThrough", testFlagsPassThrough)
	run("Endings", testEndings)
	run("Interrupt", testInterrupt)
	run("NameInUse", testNameInUse)
	run("DryRun", testDryRun)
	run("OwnProgramRuns", testOwnProgramRuns)
	run("FailureOfAWorker", testFailureOfAWorker)
	run("TemplatesRun", testTemplatesRun)
	run("CommandsRun", testCommandsRun)
}

// convert returns a command line that is fit to submit, with a worker that is
// quick to stage and cannot run.
func convert(t *testing.T, s *service, more ...string) []string {
	root := remote.NewRoot()
	return slices.Concat([]string{"rdf", "convert", remote.Write(t, root+"in.nt", statement), "--output", root + "out"},
		s.flags(), []string{"--worker_binary", emptyProgram(t, elf.EM_X86_64)}, more)
}

func emptyProgram(t *testing.T, machine elf.Machine) string {
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	data, err := binary.Append(nil, binary.LittleEndian, header)
	remote.Must(t, err)
	return remote.Write(t, filepath.Join(t.TempDir(), "worker"), string(data))
}

// realFlags stage the test binary. If it is static, sheaf must find it by itself.
func realFlags(t *testing.T, s *service) []string {
	if runtime.GOOS != "linux" {
		t.Skip("a worker runs only on Linux")
	}
	flags := s.flags()
	if runtime.GOARCH == "arm64" {
		flags = append(flags, "--machine_type=t2a-standard-1")
	}
	self, err := elf.Open(remote.Self(t))
	remote.Must(t, err)
	defer self.Close()
	if self.Section(".interp") != nil {
		flags = append(flags, "--worker_binary="+remote.Self(t))
	}
	return flags
}

func testRefusals(t *testing.T, s *service) {
	local := remote.Write(t, filepath.Join(t.TempDir(), "in.nt"), statement)
	for want, more := range map[string][]string{
		"cannot reach " + local + ": use a gs://":     {local},
		"cannot reach out: use a gs://":               {"--output=out"},
		"cannot reach standard output: pass --output": {"--output="},
		"needs --project PROJECT --region REGION":     {"--project=", "--region="},
		"must be a gs:// path":                        {"--staging_location=/tmp/staging"},
		"gs://typo: the bucket does not exist":        {"--temp_location=gs://typo/tmp"},
		"is not a program for linux/amd64":            {"--worker_binary", local},
		"is not a program for linux/arm64":            {"--machine_type=t2a-standard-1"},
		`--num_workers cannot be "many"`:              {"--num_workers=many"},
		"unknown resource hint":                       {"--resource_hints=colour=red"},
	} {
		remote.Expect(t, convert(t, s, more...), 1, want)
	}
	input := remote.Write(t, remote.NewRoot()+"in.nt", statement)
	remote.Expect(t, slices.Concat([]string{"rya", "load", input}, s.flags()), 1, "cannot reach", "bigtable://")
	remote.Expect(t, slices.Concat([]string{"run", "households", "--async"}, s.flags()), 2, "--async is for one job")
	if len(s.submitted) > 0 {
		t.Error("a job was submitted")
	}
}

func testFlagsPassThrough(t *testing.T, s *service) {
	remote.Expect(t, convert(t, s, "--async", "--job_name=nightly", "--max_num_workers=7", "--machine_type=n2-standard-8",
		"--no_use_public_ips", `--labels={"team":"data"}`, "--service_account_email=job@example.com"),
		0, "submitted job 1\nhttps://console.cloud.google.com/dataflow/jobs/europe-west1/1?project=my-project\n")
	job := <-s.submitted
	pool := job.Environment.WorkerPools[0]
	if job.Name != "nightly" || job.Labels["team"] != "data" || job.Environment.ServiceAccountEmail != "job@example.com" ||
		pool.AutoscalingSettings.MaxNumWorkers != 7 || pool.MachineType != "n2-standard-8" || pool.IpConfiguration != "WORKER_IP_PRIVATE" {
		t.Errorf("the job is %s", marshal(t, job.Job))
	}
}

func marshal(t *testing.T, job *df.Job) []byte {
	data, err := json.Marshal(job)
	remote.Must(t, err)
	return data
}

func testEndings(t *testing.T, s *service) {
	s.outages = 2
	s.each(t, func(job *fakeJob) {
		job.end("JOB_STATE_"+strings.ToUpper(job.Name), nil, "the zone has no machines left")
	})
	remote.Expect(t, convert(t, s, "--job_name=done"), 0, "will keep trying", "done in")
	remote.Expect(t, convert(t, s, "--job_name=failed"), 1, "job 2 failed: the zone has no machines left")
	remote.Expect(t, convert(t, s, "--job_name=cancelled"), 1, "job 3 was cancelled")
	remote.Expect(t, convert(t, s, "--job_name=drained"), 1, "job 4 was drained")
}

func testInterrupt(t *testing.T, s *service) {
	cmd := remote.Command(t, convert(t, s)...)
	remote.Must(t, cmd.Start())
	job := <-s.submitted
	remote.Must(t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	if status := cmd.ProcessState.ExitCode(); status != 1 || job.state() != "JOB_STATE_CANCELLED" {
		t.Errorf("exit status %d, and the job is %s", status, job.state())
	}
}

func testNameInUse(t *testing.T, s *service) {
	remote.Expect(t, convert(t, s, "--async", "--job_name=nightly"), 0)
	remote.Expect(t, convert(t, s, "--job_name=nightly"), 1, "job 1 is running under the name nightly")
}

func testDryRun(t *testing.T, s *service) {
	remote.Expect(t, convert(t, s, "--dry_run", "--verbose", "--staging_location=gs://bucket/dry"), 0, "was not submitted", "JOB_TYPE_BATCH")
	if len(s.submitted) > 0 || remote.Exists(t, "gs://bucket/dry") {
		t.Error("a dry run left something")
	}
}

func testOwnProgramRuns(t *testing.T, s *service) {
	flags := realFlags(t, s)
	s.executeAll(t)
	remote.CheckOwnProgram(t, append(flags, "--password=hunter2", "--staging_location=gs://bucket/own")...)
	shipped := slices.Concat(marshal(t, s.jobs[0].Job), remote.Read(t, "gs://bucket/own/*/model"))
	for _, secret := range []string{"hunter2", token, "PRIVATE KEY", "account.json"} {
		if bytes.Contains(shipped, []byte(secret)) {
			t.Errorf("the job holds %q", secret)
		}
	}
}

func testFailureOfAWorker(t *testing.T, s *service) {
	s.executeAll(t)
	remote.CheckFailure(t, realFlags(t, s)...)
}

// A classic template is the job, stored. A Flex Template's launcher starts the
// binary with name=value pairs, to make it write one.
func testTemplatesRun(t *testing.T, s *service) {
	var metadata struct{ Parameters []struct{ Name string } }
	remote.Must(t, json.Unmarshal(remote.Read(t, "../../runners/dataflow/flex/metadata.json"), &metadata))
	root := remote.NewRoot()
	input := remote.Write(t, root+"my input.nt", statement)
	for name, command := range map[string][]string{
		"classic": {"rdf", "convert", input, "--output", root + "classic.nt"},
		"flex":    {"--" + metadata.Parameters[0].Name + "=rdf convert '" + input + "' --output " + root + "flex.nt", "--runner=DataflowRunner"},
	} {
		template := root + name + ".json"
		flags := realFlags(t, s)
		if name == "flex" {
			flags = flags[1:] // all but --runner
		}
		remote.Expect(t, slices.Concat(command, flags, []string{"--template_location=" + template}), 0, "staged the template "+template)
		if len(s.submitted) > 0 || remote.Exists(t, root+name+".nt") {
			t.Error("staging a template ran it")
		}
		job := new(df.Job)
		remote.Must(t, json.Unmarshal(remote.Read(t, template), job))
		_, err := execute(t, job)
		remote.Must(t, err)
		if got := string(remote.Read(t, root+name+".nt")); got != statement {
			t.Errorf("the %s template wrote %q", name, got)
		}
	}
}

func testCommandsRun(t *testing.T, s *service) {
	flags := realFlags(t, s)
	if os.Getenv("SHEAF_TEST_DATAFLOW") == "" {
		t.Skip("stages the binary for every command; set SHEAF_TEST_DATAFLOW=1")
	}
	s.executeAll(t)
	remote.CheckCommands(t, flags...)
}
