package tabletest

import (
	"cmp"
	"math/rand/v2"
	"sync"

	"cloud.google.com/go/bigtable/apiv2/bigtablepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Faults disturbs the emulator's reads and bulk writes in the ways that the
// service does. Each field is a chance between 0 and 1. Set the fields, then
// pass [Faults.Option] to [Bigtable].
type Faults struct {
	Seed       uint64
	Throttle   float64    // that a call is refused for lack of quota
	CutRow     float64    // that a read's stream ends halfway through a row
	LoseReply  float64    // that a write is applied, but its answer is lost
	FailEntry  float64    // that one row of a write is not applied
	EntryError codes.Code // what such a row reports; by default, Unavailable

	mu       sync.Mutex
	random   *rand.Rand
	injected int
}

// Injected returns the number of faults so far.
func (f *Faults) Injected() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.injected
}

func (f *Faults) strikes(chance float64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.random == nil {
		f.random = rand.New(rand.NewPCG(f.Seed, 0))
	}
	if f.random.Float64() >= chance {
		return false
	}
	f.injected++
	return true
}

// Option returns the server option that injects the faults.
func (f *Faults) Option() grpc.ServerOption {
	return grpc.ChainStreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		if f.strikes(f.Throttle) {
			return status.Error(codes.ResourceExhausted, "injected: over quota")
		}
		return handler(server, &faultyStream{ServerStream: stream, faults: f})
	})
}

type faultyStream struct {
	grpc.ServerStream
	faults          *Faults
	applied, failed []int64 // the client's numbers for a write's entries
}

// RecvMsg hides the entries that are to fail from the emulator.
func (s *faultyStream) RecvMsg(m any) error {
	err := s.ServerStream.RecvMsg(m)
	if req, ok := m.(*bigtablepb.MutateRowsRequest); ok && err == nil {
		kept := req.Entries[:0]
		for i, entry := range req.Entries {
			// The emulator refuses an empty request, so one entry always passes.
			if last := i == len(req.Entries)-1; (!last || len(kept) > 0) && s.faults.strikes(s.faults.FailEntry) {
				s.failed = append(s.failed, int64(i))
			} else {
				s.applied, kept = append(s.applied, int64(i)), append(kept, entry)
			}
		}
		req.Entries = kept
	}
	return err
}

func (s *faultyStream) SendMsg(m any) error {
	switch resp := m.(type) {
	case *bigtablepb.ReadRowsResponse:
		if n := len(resp.Chunks); n > 0 && s.faults.strikes(s.faults.CutRow) {
			if resp.Chunks = resp.Chunks[:n/2]; n > 1 {
				_ = s.ServerStream.SendMsg(resp) // the stream fails either way
			}
			return status.Error(codes.Unavailable, "injected: stream cut")
		}
	case *bigtablepb.MutateRowsResponse:
		if s.faults.strikes(s.faults.LoseReply) {
			return status.Error(codes.Unavailable, "injected: reply lost")
		}
		for _, entry := range resp.Entries {
			entry.Index = s.applied[entry.Index]
		}
		failure := status.New(cmp.Or(s.faults.EntryError, codes.Unavailable), "injected: row failed").Proto()
		for _, i := range s.failed {
			resp.Entries = append(resp.Entries, &bigtablepb.MutateRowsResponse_Entry{Index: i, Status: failure})
		}
	}
	return s.ServerStream.SendMsg(m)
}
