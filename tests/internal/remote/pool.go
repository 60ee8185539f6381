package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/artifact"
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
	"google.golang.org/grpc"
)

// A Pool starts each worker that a runner asks for as a process, the way Beam's
// boot program does. Beam's own pool listens on every interface.
type Pool struct {
	fnpb.UnimplementedBeamFnExternalWorkerPoolServer
	// Address is for --environment_config.
	Address string

	t      testing.TB
	binary string
	dir    string

	mu      sync.Mutex
	running map[*os.Process]bool
	started int
	ended   sync.WaitGroup
}

// StartPool serves until the test ends. Workers run binary or, if that is empty,
// the one that their job staged with the runner.
func StartPool(t testing.TB, binary string) *Pool {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Pool{Address: listener.Addr().String(), t: t, binary: binary, dir: t.TempDir(), running: map[*os.Process]bool{}}
	server := grpc.NewServer(grpc.WaitForHandlers(true))
	fnpb.RegisterBeamFnExternalWorkerPoolServer(server, p)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		server.Stop()
		p.ended.Wait() // The test's context has killed them.
	})
	return p
}

// StartWorker implements the service.
func (p *Pool) StartWorker(ctx context.Context, request *fnpb.StartWorkerRequest) (*fnpb.StartWorkerResponse, error) {
	dir, err := os.MkdirTemp(p.dir, "worker")
	if err != nil {
		return nil, err
	}
	cmd, err := p.command(grpcx.WriteWorkerID(ctx, request.GetWorkerId()), request, dir)
	if err != nil {
		return nil, err
	}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.running[cmd.Process] = true
	p.started++
	p.ended.Go(func() {
		// A worker whose runner has left says so, and then sleeps until it is killed.
		for lines := bufio.NewScanner(stderr); lines.Scan() && lines.Text() != "Worker exited successfully!"; {
			if !strings.Contains(lines.Text(), "INFO") {
				p.t.Log("worker:", lines.Text())
			}
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = os.RemoveAll(dir)
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.running, cmd.Process)
	})
	return &fnpb.StartWorkerResponse{}, nil
}

func (p *Pool) command(ctx context.Context, request *fnpb.StartWorkerRequest, dir string) (*exec.Cmd, error) {
	info, err := tools.ProvisionInfo(ctx, request.GetProvisionEndpoint().GetUrl())
	if err != nil {
		return nil, err
	}
	binary := p.binary
	if binary == "" {
		staged, err := artifact.Materialize(ctx, request.GetArtifactEndpoint().GetUrl(), info.GetDependencies(), info.GetRetrievalToken(), dir)
		if err != nil || len(staged) != 1 {
			return nil, errors.Join(err, fmt.Errorf("got %d staged files, want one", len(staged)))
		}
		name, _ := artifact.MustExtractFilePayload(staged[0])
		binary = filepath.Join(dir, name)
		if err := os.Chmod(binary, 0o755); err != nil {
			return nil, err
		}
	}
	options, err := tools.ProtoToJSON(info.GetPipelineOptions())
	if err != nil {
		return nil, err
	}
	optionsFile := filepath.Join(dir, "options.json")
	cmd := exec.CommandContext(p.t.Context(), binary, "--worker=true", "--id="+request.GetWorkerId(),
		"--logging_endpoint="+request.GetLoggingEndpoint().GetUrl(),
		"--control_endpoint="+request.GetControlEndpoint().GetUrl(), "--semi_persist_dir="+dir)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), asSheaf+"=1", "PIPELINE_OPTIONS_FILE="+optionsFile)
	return cmd, os.WriteFile(optionsFile, []byte(options), 0o666)
}

// StopWorker does nothing: each task manager numbers its workers alike, so the id
// does not say which is meant.
func (p *Pool) StopWorker(context.Context, *fnpb.StopWorkerRequest) (*fnpb.StopWorkerResponse, error) {
	return &fnpb.StopWorkerResponse{}, nil
}

// Started returns how many workers there have been.
func (p *Pool) Started() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.started
}

// Running returns the workers of this moment.
func (p *Pool) Running() []*os.Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.running))
}
