package spool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"testing"

	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
)

// A wire is a runner that takes and gives a message only when the test says so.
type wire struct {
	grpc.ClientStream
	ctx                context.Context
	toWorker, toRunner chan *fnpb.Elements
}

func (w wire) Context() context.Context { return w.ctx }

func (w wire) SendMsg(m any) error {
	w.toRunner <- m.(*fnpb.Elements)
	return nil
}

func (w wire) RecvMsg(m any) error {
	message, ok := <-w.toWorker
	if !ok {
		return io.EOF
	}
	proto.Merge(m.(*fnpb.Elements), message)
	return nil
}

func connect(t *testing.T) (worker grpc.ClientStream, runner wire) {
	runner = wire{ctx: t.Context(), toWorker: make(chan *fnpb.Elements), toRunner: make(chan *fnpb.Elements)}
	open := func(context.Context, *grpc.StreamDesc, *grpc.ClientConn, string, ...grpc.CallOption) (grpc.ClientStream, error) {
		return runner, nil
	}
	conn, err := grpc.NewClient(listen(t).address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	worker, err = Intercept(t.Context(), nil, conn, "/org.apache.beam.model.fn_execution.v1.BeamFnData/Data", open)
	if err != nil {
		t.Fatal(err)
	}
	return worker, runner
}

func piece(bundle string, data []byte, last bool) *fnpb.Elements {
	return &fnpb.Elements{Data: []*fnpb.Elements_Data{{InstructionId: bundle, TransformId: "out", Data: data, IsLast: last}}}
}

// pieces returns several times what a queue keeps in memory.
func pieces() (all [][]byte) {
	source := rand.NewChaCha8([32]byte{8})
	for range 48 {
		data := make([]byte, rand.New(source).IntN(2<<20))
		_, _ = source.Read(data)
		all = append(all, data)
	}
	return all
}

func TestOutputWaitsForTheEndOfItsBundle(t *testing.T) {
	worker, runner := connect(t)
	send := func(message *fnpb.Elements) {
		if err := worker.SendMsg(message); err != nil {
			t.Fatal(err)
		}
	}
	var buffer []byte
	want := pieces()
	for _, data := range want {
		buffer = append(buffer[:0], data...)
		send(piece("long", buffer, false))
	}
	send(piece("short", nil, true))
	if first := (<-runner.toRunner).Data[0]; first.InstructionId != "short" || !first.IsLast {
		t.Fatalf("the runner first got a piece of the bundle %s", first.InstructionId)
	}

	send(piece("long", nil, true))
	var got []byte
	var sizes []int
	for data := (<-runner.toRunner).Data[0]; !data.IsLast; data = (<-runner.toRunner).Data[0] {
		got, sizes = append(got, data.Data...), append(sizes, len(data.Data))
	}
	if !bytes.Equal(got, bytes.Join(want, nil)) {
		t.Error("the runner got other bytes than the worker sent")
	}
	queued := 0
	for i, size := range sizes {
		if queued += size; i >= 100 {
			queued -= sizes[i-100]
		}
		if queued > 28<<20 {
			t.Fatalf("100 messages in a row hold %d bytes", queued)
		}
	}
}

func TestInputDoesNotWaitForTheWorker(t *testing.T) {
	worker, runner := connect(t)
	// The second round reuses the file.
	for range 2 {
		want := pieces()
		for _, data := range want {
			runner.toWorker <- piece("bundle", data, false)
		}
		for i, data := range want {
			got := new(fnpb.Elements)
			if err := worker.RecvMsg(got); err != nil || !proto.Equal(got, piece("bundle", data, false)) {
				t.Fatalf("message %d differs; error %v", i, err)
			}
		}
	}
	close(runner.toWorker)
	if err := worker.RecvMsg(new(fnpb.Elements)); !errors.Is(err, io.EOF) {
		t.Errorf("the stream ended with %v", err)
	}
}

func TestOutputFailsWithoutATemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	worker, runner := connect(t)
	defer close(runner.toWorker)
	if err := worker.SendMsg(piece("bundle", make([]byte, memoryLimit+1), false)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
