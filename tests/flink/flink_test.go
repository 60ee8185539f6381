// Package flink runs sheaf's jobs on a real Flink cluster. It needs Java 17 and Maven:
//
//	SHEAF_TEST_FLINK=1 go test -count=1 -timeout=30m -v ./tests/flink
//
// With -short it runs one job of each kind. With SHEAF_TEST_FLINK=trials it instead
// kills workers, and joins three times as much as the cluster has memory.
package flink

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/internal/fakecloud"
	"github.com/sheaf/sheaf/tests/internal/remote"
)

func TestMain(m *testing.M) { remote.Main(m) }

var usual = shape{taskManagers: 2, slots: 1, heap: 384, direct: 384, taskHeap: 512, offHeap: 256, network: 64, managed: 128}

func TestFlink(t *testing.T) {
	if os.Getenv("SHEAF_TEST_FLINK") == "" {
		t.Skip("starts four JVMs; set SHEAF_TEST_FLINK=1")
	}
	storage := fakecloud.GCS(t)
	if os.Getenv("SHEAF_TEST_FLINK") == "trials" {
		trials(t, storage)
		return
	}
	c := startCluster(t, usual)
	t.Run("OnLoopback", c.checkLoopback)
	t.Run("Commands", func(t *testing.T) { remote.CheckCommands(t, c.flags()...) })
	t.Run("Failure", func(t *testing.T) { remote.CheckFailure(t, c.flags()...) })
	t.Run("Interrupt", c.checkInterrupt)
	if started := c.pool.Started(); started < c.taskManagers {
		t.Errorf("the jobs had only %d worker processes", started)
	}
	if testing.Short() {
		return
	}
	t.Run("OwnProgram", func(t *testing.T) { remote.CheckOwnProgram(t, c.flags()...) })
	t.Run("WorkersInProcess", func(t *testing.T) {
		remote.CheckOwnProgram(t, append(c.flags(), "--environment_type=LOOPBACK", "--parallelism=1")...)
	})
}

// checkInterrupt demands that Ctrl-C stops the job in Flink, and no other job.
func (c *cluster) checkInterrupt(t *testing.T) {
	// A job whose worker pool never answers runs until it is cancelled.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	remote.Must(t, err)
	defer silent.Close()
	root := remote.NewRoot()
	input := remote.Write(t, root+"in.nt", "<urn:s> <urn:p> <urn:o> .\n")
	var jobs []*exec.Cmd
	for i := range 2 {
		cmd := remote.Command(t, slices.Concat([]string{"rdf", "convert", input, "--output", fmt.Sprint(root, i)}, c.flags(), []string{
			"--environment_config=" + silent.Addr().String(), "--parallelism=1", "--engine_options=job_name=same," + noJars,
		})...)
		cmd.Stderr = t.Output()
		remote.Must(t, cmd.Start())
		jobs = append(jobs, cmd)
		await(t, "the job to start", func() bool { return c.overview().Running == len(jobs) })
	}
	for i, cmd := range jobs {
		remote.Must(t, cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait()
		if got := c.overview(); cmd.ProcessState.Success() || got.Cancelled != i+1 || got.Running != len(jobs)-i-1 {
			t.Errorf("after interrupt %d, sheaf ended with %v and Flink has %+v", i+1, cmd.ProcessState, got)
		}
	}
}
