package tabletest

import (
	"cloud.google.com/go/bigtable/apiv2/bigtablepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// enforceLimits refuses the requests that the service refuses and the emulator
// does not. The figures are the service's own, not package table's constants.
func enforceLimits(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return handler(server, limitedStream{stream})
}

type limitedStream struct{ grpc.ServerStream }

func (s limitedStream) RecvMsg(m any) error {
	err := s.ServerStream.RecvMsg(m)
	limit := func(what string, n, most int) {
		if err == nil && n > most {
			err = status.Errorf(codes.InvalidArgument, "%s: %d is over the limit of %d", what, n, most)
		}
	}
	switch req := m.(type) {
	case *bigtablepb.ReadRowsRequest:
		limit("request size", proto.Size(req), 512<<10)
		limit("filter size", proto.Size(req.Filter), 20480)
	case *bigtablepb.MutateRowsRequest:
		mutations := 0
		for _, entry := range req.Entries {
			mutations += len(entry.Mutations)
			limit("row key size", len(entry.RowKey), 4<<10)
			for _, mutation := range entry.Mutations {
				limit("qualifier size", len(mutation.GetSetCell().GetColumnQualifier()), 16<<10)
				limit("value size", len(mutation.GetSetCell().GetValue()), 100<<20)
			}
		}
		limit("mutations", mutations, 100_000)
	}
	return err
}
