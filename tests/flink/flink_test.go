// Package flink runs sheaf's jobs on a real Flink cluster. It needs Java 17 and Maven:
//
//	SHEAF_TEST_FLINK=1 go test -count=1 -timeout=30m -v ./tests/flink
//
// With -short it runs one job of each kind. With SHEAF_TEST_FLINK=trials it instead
// kills workers, and joins three times as much as the cluster has memory.
package flink

import (
	"os"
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
