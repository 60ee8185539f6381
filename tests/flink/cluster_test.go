package flink

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testkit/outside"
	"github.com/sheaf/sheaf/tests/internal/remote"
)

// A shape is the size of a cluster. Memory is in MiB, for each process.
type shape struct {
	taskManagers, slots, restarts int
	// These two are the job manager's, and the job server's.
	heap, direct int
	// The rest are a task manager's.
	taskHeap, offHeap, network, managed int
	// worker, if set, is a binary that the pool has already. A task manager
	// otherwise serves the staged one, all of it at once from its direct memory.
	worker string
}

// A cluster is a standalone Flink session cluster and Beam's job server, each
// node in a JVM of its own, and a pool of worker processes. All are on loopback.
type cluster struct {
	t *testing.T
	shape
	dir, classPath string
	rest, endpoint string
	nodes          []*os.Process
	pool           *remote.Pool
}

const config = `
jobmanager.rpc.address: 127.0.0.1
jobmanager.bind-host: 127.0.0.1
taskmanager.host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
rest.address: 127.0.0.1
rest.bind-address: 127.0.0.1
jobmanager.rpc.port: %[1]d
rest.port: %[2]d
io.tmp.dirs: %[3]s
taskmanager.numberOfTaskSlots: %[4]d
taskmanager.cpu.cores: %[4]d
taskmanager.memory.task.heap.size: %[5]dm
taskmanager.memory.task.off-heap.size: %[6]dm
taskmanager.memory.network.min: %[7]dm
taskmanager.memory.network.max: %[7]dm
taskmanager.memory.managed.size: %[8]dm
taskmanager.memory.framework.heap.size: 0m
taskmanager.memory.framework.off-heap.size: 0m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
taskmanager.network.sort-shuffle.min-buffers: 64
taskmanager.memory.framework.off-heap.batch-shuffle.size: 16m
restart-strategy.type: fixed-delay
restart-strategy.fixed-delay.attempts: %[9]d
# The delay outlasts the cache of workers, which would hand out a dead one again.
restart-strategy.fixed-delay.delay: 6 s
pekko.lookup.timeout: 2 min
pekko.tcp.timeout: 2 min
pekko.ask.timeout: 2 min
heartbeat.timeout: 180000
`

func startCluster(t *testing.T, size shape) *cluster {
	c := &cluster{t: t, shape: size, dir: t.TempDir()}
	c.compile()
	ports := freePorts(t, 3)
	c.rest, c.endpoint = fmt.Sprint("127.0.0.1:", ports[1]), fmt.Sprint("127.0.0.1:", ports[2])
	remote.Write(t, filepath.Join(c.dir, "flink-conf.yaml"),
		fmt.Sprintf(config, ports[0], ports[1], c.dir, size.slots, size.taskHeap, size.offHeap, size.network, size.managed, size.restarts))

	c.start(size.heap, size.direct, "jobmanager", "--configDir", c.dir)
	c.start(size.heap, size.direct, "jobserver", "--flink-master="+c.rest, "--flink-conf-dir="+c.dir, "--artifacts-dir="+filepath.Join(c.dir, "artifacts"),
		"--job-host=127.0.0.1", fmt.Sprint("--job-port=", ports[2]), "--artifact-port=0", "--expansion-port=0")
	for range size.taskManagers {
		c.start(size.taskHeap, size.offHeap+size.network, "taskmanager", "--configDir", c.dir)
	}
	c.pool = remote.StartPool(t, size.worker)
	await(t, "the cluster to start", func() bool {
		connection, err := net.Dial("tcp", c.endpoint)
		return err == nil && connection.Close() == nil && c.overview().Slots == size.taskManagers*size.slots
	})
	return c
}

// compile has Maven fetch the jars, and builds Node.java against them.
func (c *cluster) compile() {
	run := func(program string, args ...string) {
		if printed, err := exec.CommandContext(c.t.Context(), outside.Program(c.t, program), args...).CombinedOutput(); err != nil {
			c.t.Fatalf("%s: %v\n%s", program, err, printed)
		}
	}
	list := filepath.Join(c.dir, "classpath")
	run("mvn", "--batch-mode", "--quiet", "dependency:build-classpath", "-Dmdep.outputFile="+list)
	c.classPath = c.dir + string(os.PathListSeparator) + string(remote.Read(c.t, list))
	run("javac", "-proc:none", "-cp", c.classPath, "-d", c.dir, "Node.java")
}

func (c *cluster) start(heap, direct int, role string, args ...string) {
	jvm := []string{
		fmt.Sprintf("-Xmx%dm", heap), fmt.Sprintf("-XX:MaxDirectMemorySize=%dm", direct),
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + c.dir, "-Djava.net.preferIPv4Stack=true", "-cp", c.classPath,
		"-Dpekko.remote.classic.startup-timeout=300s", "-Dpekko.logger-startup-timeout=300s", // Flink's own setting does not reach these.
	}
	for _, pkg := range strings.Fields("java.lang java.net java.io java.nio sun.nio.ch java.util java.util.concurrent java.util.concurrent.atomic") {
		jvm = append(jvm, "--add-opens=java.base/"+pkg+"=ALL-UNNAMED")
	}
	log, err := os.CreateTemp(c.dir, role+"-*.log")
	remote.Must(c.t, err)
	cmd := exec.CommandContext(c.t.Context(), outside.Program(c.t, "java"), slices.Concat(jvm, []string{"Node", role}, args)...)
	cmd.Stdout, cmd.Stderr = log, log
	_, err = cmd.StdinPipe() // It closes if the test is killed.
	remote.Must(c.t, err)
	remote.Must(c.t, cmd.Start())
	c.nodes = append(c.nodes, cmd.Process)
	c.t.Cleanup(func() {
		_ = cmd.Wait() // The test's context has killed it.
		_ = log.Close()
		if printed, err := os.ReadFile(log.Name()); err == nil && c.t.Failed() {
			trouble := regexp.MustCompile(`(?m)^.*(ERROR|Exception|Error:).*$`).FindAllString(string(printed), 15)
			c.t.Logf("%s:\n%s", role, strings.Join(trouble, "\n"))
		}
	})
}

const noJars = "pipeline_resources_detector_factory_class=Node$NoJars"

// flags send a job to the cluster.
func (c *cluster) flags() []string {
	return []string{
		"--runner=flink", "--endpoint=" + c.endpoint, fmt.Sprint("--parallelism=", c.taskManagers*c.slots),
		"--environment_type=EXTERNAL", "--environment_config=" + c.pool.Address, "--worker_binary=" + remote.Self(c.t),
		// Without the cache, Flink starts new workers for each stage.
		"--engine_options=environment_cache_millis=3000," + noJars,
	}
}

type overview struct {
	Slots     int `json:"slots-total"`
	Running   int `json:"jobs-running"`
	Cancelled int `json:"jobs-cancelled"`
}

// overview is zero while the job manager does not answer.
func (c *cluster) overview() (o overview) {
	if response, err := http.Get("http://" + c.rest + "/overview"); err == nil {
		defer response.Body.Close()
		_ = json.NewDecoder(response.Body).Decode(&o)
	}
	return o
}

// checkLoopback fails if a node listens on any other address.
func (c *cluster) checkLoopback(t *testing.T) {
	sockets, err := exec.Command(outside.Program(t, "ss"), "--listening", "--tcp", "--numeric", "--processes").Output()
	remote.Must(t, err)
	for _, node := range c.nodes {
		listening := 0
		for line := range strings.Lines(string(sockets)) {
			if strings.Contains(line, fmt.Sprintf("pid=%d,", node.Pid)) {
				listening++
				if !strings.HasPrefix(strings.Fields(line)[3], "127.0.0.1:") {
					t.Errorf("not on loopback: %s", line)
				}
			}
		}
		if listening == 0 {
			t.Errorf("found no socket of process %d", node.Pid)
		}
	}
}

func freePorts(t *testing.T, n int) (ports []int) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		remote.Must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited too long for %s", what)
		}
	}
}
