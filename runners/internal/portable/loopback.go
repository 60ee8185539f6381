package portable

import (
	"context"
	"sync"
	"time"

	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/extworker"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// stopTimeout bounds the wait for a DoFn that ignores its context.
const stopTimeout = 5 * time.Second

// localWorkers are the workers that a job has in this process.
type localWorkers struct {
	pool *extworker.Loopback
	// working is held for reading by each worker that may yet run a bundle.
	working sync.RWMutex
}

func startLocalWorkers(ctx context.Context) (w *localWorkers, err error) {
	w = new(localWorkers)
	w.pool, err = extworker.StartLoopback(WithInterceptor(ctx, w.intercept), 0)
	return w, err
}

// stop ends the workers and waits for their bundles, so that nothing of a failed
// job writes after its output has been cleaned up.
func (w *localWorkers) stop(ctx context.Context) {
	w.pool.Stop(ctx) //nolint:errcheck // It never fails.
	idle := make(chan struct{})
	go func() {
		w.working.Lock()
		defer w.working.Unlock()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(stopTimeout):
	}
}

func (w *localWorkers) intercept(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(ctx, desc, conn, method, opts...)
	if err != nil || method != "/"+fnpb.BeamFnControl_ServiceDesc.ServiceName+"/Control" {
		return stream, err
	}
	w.working.RLock()
	return &controlStream{ClientStream: stream, runner: fnpb.NewBeamFnControlClient(conn), ended: w.working.RUnlock, known: map[string]bool{}}, nil
}

// A controlStream brings a worker its instructions. Beam's worker can crash the
// process if the stream ends during a bundle, as it does when a job fails: it
// answers on a closed channel, and records a plan that it could not fetch without
// holding its lock. So this stream ends only once every instruction is answered,
// and hands over each plan ahead of its first bundle.
type controlStream struct {
	grpc.ClientStream
	runner fnpb.BeamFnControlClient
	ended  func()

	known      map[string]bool          // the plans that the worker has
	held       *fnpb.InstructionRequest // a bundle that follows its plan
	unanswered sync.WaitGroup
}

func (s *controlStream) RecvMsg(m any) error {
	instruction, err := s.next()
	if err != nil {
		s.unanswered.Wait()
		s.ended()
		return err
	}
	s.unanswered.Add(1)
	proto.Merge(m.(*fnpb.InstructionRequest), instruction)
	return nil
}

func (s *controlStream) next() (*fnpb.InstructionRequest, error) {
	if held := s.held; held != nil {
		s.held = nil
		return held, nil
	}
	instruction := new(fnpb.InstructionRequest)
	if err := s.ClientStream.RecvMsg(instruction); err != nil {
		return nil, err
	}
	id := instruction.GetProcessBundle().GetProcessBundleDescriptorId()
	if id == "" || s.known[id] {
		return instruction, nil
	}
	plan, err := s.runner.GetProcessBundleDescriptor(s.Context(), &fnpb.GetProcessBundleDescriptorRequest{ProcessBundleDescriptorId: id})
	if err != nil {
		return nil, err
	}
	s.known[id], s.held = true, instruction
	return &fnpb.InstructionRequest{Request: &fnpb.InstructionRequest_Register{
		Register: &fnpb.RegisterRequest{ProcessBundleDescriptor: []*fnpb.ProcessBundleDescriptor{plan}},
	}}, nil
}

func (s *controlStream) SendMsg(m any) error {
	defer s.unanswered.Done()
	if m.(*fnpb.InstructionResponse).GetInstructionId() == "" { // the answer to a plan
		return nil
	}
	return s.ClientStream.SendMsg(m)
}
