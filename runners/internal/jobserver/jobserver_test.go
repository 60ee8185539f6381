package jobserver_test

import (
	"context"
	"errors"
	"flag"
	"io"
	"maps"
	"net"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"google.golang.org/grpc"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/runners"
	_ "github.com/sheaf/sheaf/runners/flink"
	_ "github.com/sheaf/sheaf/runners/spark"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var _ = flag.String("password", "", "a flag of the program's own")

func run(t *testing.T, runner string, flags map[string]string) error {
	p, s := beam.NewPipelineWithRoot()
	beam.Impulse(s)
	_, err := runners.Run(t.Context(), p, runners.Options{Runner: runner, Flags: flags, Status: io.Discard})
	return err
}

func TestWrongFlags(t *testing.T) {
	for want, wrong := range map[string]map[string]string{
		"needs --endpoint":                {"endpoint": ""},
		"choose from DOCKER":              {"environment_type": "VM"},
		"--environment_config is missing": {"environment_type": "PROCESS"},
		"--async cannot go with":          {"async": "true"},
		"not name=value":                  {"engine_options": "a=1,b"},
		"--endpont is not one":            {"endpont": "x"},
	} {
		flags := map[string]string{"endpoint": "127.0.0.1:1", "environment_type": "LOOPBACK"}
		maps.Copy(flags, wrong)
		if err := run(t, "spark", flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// refuser is a job server that keeps the options of the job that it refuses.
type refuser struct {
	jobpb.UnimplementedJobServiceServer
	options chan string
}

func (r refuser) Prepare(_ context.Context, request *jobpb.PrepareJobRequest) (*jobpb.PrepareJobResponse, error) {
	options, err := request.GetPipelineOptions().MarshalJSON()
	r.options <- strings.ReplaceAll(string(options), " ", "")
	return nil, errors.Join(err, errors.New("not today"))
}

func TestOnlyChosenOptionsTravel(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server, service := grpc.NewServer(), refuser{options: make(chan string, 1)}
	jobpb.RegisterJobServiceServer(server, service)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	if err := flag.Set("password", "hunter2"); err != nil {
		t.Fatal(err)
	}
	err = run(t, "flink", map[string]string{
		"endpoint": listener.Addr().String(), "environment_type": "loopback",
		"parallelism": "7", "engine_options": "max_bundle_size=5", "element_processing_timeout": "2m",
	})
	if err == nil || !strings.Contains(err.Error(), "not today") {
		t.Fatalf("got %v", err)
	}
	options := <-service.options
	for _, want := range []string{
		`"beam:option:parallelism:v1":7`, `"beam:option:max_bundle_size:v1":"5"`, `"element_processing_timeout":"2m0s"`,
		`"beam:option:execution_mode_for_batch:v1":"BATCH_FORCED"`, `"data_buffer_size_limit=`,
	} {
		if !strings.Contains(options, want) || strings.Contains(options, "hunter2") {
			t.Errorf("want %s and no password in %s", want, options)
		}
	}
	if left := flag.Lookup("parallelism").Value.String(); left != "-1" {
		t.Errorf("the job left --parallelism at %s for the next", left)
	}
}
