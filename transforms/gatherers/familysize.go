package gatherers

import (
	"errors"

	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms"
)

func init() { transforms.RegisterGatherer("family-size", FamilySize{}) }

// FamilySize emits each household's zip code and number of members.
type FamilySize struct{}

// DataRequest names the cells that Gather reads.
func (FamilySize) DataRequest() kiji.DataRequest {
	return kiji.Request("info:zip_code", "members")
}

// Gather is called for each row.
func (FamilySize) Gather(row kiji.Row, out *transforms.Context[int32, int32]) error {
	zip, err := kiji.Value[int32](row.Cell("info", "zip_code"))
	if errors.Is(err, kiji.ErrMissing) || errors.Is(err, kiji.ErrNull) {
		out.Count("MISSING_ZIP_CODE")
		return nil
	} else if err != nil {
		return err
	}
	out.Emit(zip, int32(row.Family("members").Len()))
	return nil
}
