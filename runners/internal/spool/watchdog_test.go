package spool

import (
	"fmt"
	"io"
	"net"
	"testing"

	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"google.golang.org/grpc"
)

// A dataService keeps the first message of each stream.
type dataService struct {
	fnpb.UnimplementedBeamFnDataServer
	address string
	got     chan *fnpb.Elements
}

func (d dataService) Data(stream fnpb.BeamFnData_DataServer) error {
	message, err := stream.Recv()
	d.got <- message
	return err
}

func listen(t *testing.T) dataService {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server, service := grpc.NewServer(), dataService{address: listener.Addr().String(), got: make(chan *fnpb.Elements, 8)}
	fnpb.RegisterBeamFnDataServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return service
}

func TestWatchdogFailsOnlyTheBundlesInTransit(t *testing.T) {
	service := listen(t)
	w, err := startWatchdog(service.address)
	if err != nil {
		t.Fatal(err)
	}
	for _, bundle := range []string{"arrived", "half", "half"} {
		w.watch(bundle)
	}
	fmt.Fprint(w.news, "arrived -1\nhalf -1\n")
	_ = w.news.(io.Closer).Close() // as the worker's death would
	if err := w.cmd.Wait(); err != nil || len(service.got) != 1 {
		t.Fatalf("the watchdog sent %d messages; error %v", len(service.got), err)
	}
	if got := (<-service.got).Data[0]; got.InstructionId != "half" || got.TransformId != obituary || got.IsLast {
		t.Errorf("the watchdog sent %v", got)
	}
}
