// Package spool lets a worker exchange any amount of data with Beam's Java runners,
// by keeping on disk what either side is not ready for.
//
// Java queues 100 messages of a bundle's output, each of up to 4 MB, and starts to
// empty that queue only when the worker reports the bundle finished. A bundle in a
// batch job is a whole partition, so by itself a Go worker fills 400 MB of Java's
// heap and then waits for ever. In the other direction Java looks for back-pressure
// once in 100 messages, each of which may hold a whole group, so a worker that is
// slow to read exhausts Java's direct memory.
package spool

import (
	"context"
	"fmt"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"google.golang.org/grpc"
)

// Intercept is the gRPC interceptor that spools a worker's data streams.
func Intercept(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	wire, err := open(ctx, desc, conn, method, opts...)
	if err != nil || method != "/"+fnpb.BeamFnData_ServiceDesc.ServiceName+"/Data" {
		return wire, err
	}
	s := &stream{ClientStream: wire, input: newQueue(), outputs: map[output]*queue{}}
	s.watchdog = sync.OnceValues(func() (watchdog, error) {
		w, err := startWatchdog(conn.Target())
		if err != nil {
			return w, fmt.Errorf("a worker cannot start its watchdog: %w", err)
		}
		context.AfterFunc(wire.Context(), w.stop)
		return w, nil
	})
	go s.receive()
	return s, nil
}

// A stream is a worker's data stream, on which neither side waits for the other.
type stream struct {
	grpc.ClientStream
	input *queue
	// outputs are those of unfinished bundles. gRPC's callers send one message at a time.
	outputs  map[output]*queue
	sending  sync.Mutex
	watchdog func() (watchdog, error)
}

// An output is a bundle's elements of one collection, or its timers of one family.
type output struct{ instruction, transform, family string }

// outputOf relies on Beam's sending one piece of one output in each message.
func outputOf(message *fnpb.Elements) (_ output, last bool) {
	if len(message.Data) > 0 {
		data := message.Data[0]
		return output{data.InstructionId, data.TransformId, ""}, data.IsLast
	}
	timers := message.Timers[0]
	return output{timers.InstructionId, timers.TransformId, timers.TimerFamilyId}, timers.IsLast
}

// SendMsg holds an output back until it is whole, which is when its bundle ends.
// Sent sooner, it would block the stream that all the worker's bundles share.
func (s *stream) SendMsg(m any) error {
	message := m.(*fnpb.Elements)
	id, last := outputOf(message)
	held := s.outputs[id]
	if held == nil {
		held = newQueue()
		s.outputs[id] = held
	}
	if err := held.put(message); err != nil || !last {
		return err
	}
	delete(s.outputs, id)
	held.close(nil)
	if held.file == nil { // too brief to be worth a process
		go s.send(id, held, func() {})
		return nil
	}
	w, err := s.watchdog()
	if err == nil {
		go s.send(id, held, w.watch(id.instruction))
	}
	return err
}

// bytesPerPlace is the data that one place in Java's queue stands for. A larger
// message is followed by empty ones, so that the queue is full at 25 MiB.
const bytesPerPlace = 256 << 10

func (s *stream) send(id output, held *queue, sent func()) {
	defer sent()
	defer held.discard()
	filler := &fnpb.Elements{Data: []*fnpb.Elements_Data{{InstructionId: id.instruction, TransformId: id.transform}}}
	for message := s.take(held); message != nil; message = s.take(held) {
		s.sending.Lock()
		err := s.ClientStream.SendMsg(message)
		for n := dataSize(message) / bytesPerPlace; n > 0 && err == nil; n-- {
			err = s.ClientStream.SendMsg(filler)
		}
		s.sending.Unlock()
		if err != nil {
			return // The stream is broken, which RecvMsg reports.
		}
	}
}

// receive reads all that the runner sends, as fast as it comes.
func (s *stream) receive() {
	for {
		message := new(fnpb.Elements)
		if err := s.ClientStream.RecvMsg(message); err != nil {
			s.input.close(err)
			return
		}
		s.check(s.input.put(message))
	}
}

func (s *stream) RecvMsg(m any) error {
	message := s.take(s.input)
	if message == nil {
		s.input.discard()
		return s.input.end
	}
	into := m.(*fnpb.Elements)
	into.Data, into.Timers = message.Data, message.Timers
	return nil
}

func (s *stream) take(q *queue) *fnpb.Elements {
	message, err := q.take()
	s.check(err)
	return message
}

// check ends the worker if it has lost data. An error would not do: Beam takes a
// broken stream for the end of a bundle's input.
func (s *stream) check(err error) {
	if err != nil {
		log.Exit(s.Context(), err)
	}
}
