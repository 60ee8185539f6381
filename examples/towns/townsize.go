package main

import (
	"errors"

	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms"
)

func init() { transforms.RegisterGatherer("town-size", &TownSize{MinMembers: 1}) }

// TownSize emits each household's town and number of members.
type TownSize struct {
	Towns      transforms.Store[int64, string] `store:"towns"`
	MinMembers int                             `param:"min.members"`
}

// DataRequest names the cells that Gather reads.
func (g *TownSize) DataRequest() kiji.DataRequest {
	return kiji.Request("info:zip_code", "members")
}

// Gather is called for each row.
func (g *TownSize) Gather(row kiji.Row, out *transforms.Context[string, int32]) error {
	zip, err := row.Cell("info", "zip_code").Int()
	if errors.Is(err, kiji.ErrMissing) || errors.Is(err, kiji.ErrNull) {
		out.Count("MISSING_ZIP_CODE")
		return nil
	} else if err != nil {
		return err
	}
	if town, ok := g.Towns.Get(zip); !ok {
		out.Count("UNKNOWN_ZIP_CODE")
	} else if members := row.Family("members").Len(); members >= g.MinMembers {
		out.Emit(town, int32(members))
	}
	return nil
}
