package portable

import (
	"maps"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"google.golang.org/protobuf/proto"
)

// ForJava is the Rewrite that works round the faults of Beam's Java runners.
func ForJava(model *pipepb.Pipeline) error {
	hideRows(model.GetComponents().GetCoders())
	return separateSources(model.GetComponents())
}

// hideRows puts a length before each struct, which an engine then moves as bytes.
// Go writes a nil slice or map as a null, in a field that its schema says is never
// null. Java's row coder rewrites such a row wrongly, and Flink spins reading it.
func hideRows(coders map[string]*pipepb.Coder) {
	for id, coder := range maps.Clone(coders) {
		if coder.GetSpec().GetUrn() == "beam:coder:row:v1" {
			coders[id+"_row"] = coder
			coders[id] = &pipepb.Coder{
				Spec:              &pipepb.FunctionSpec{Urn: "beam:coder:length_prefix:v1"},
				ComponentCoderIds: []string{id + "_row"},
			}
		}
	}
}

// separateSources gives the input of each splittable DoFn a coder id of its own.
// Java derives the id of the restriction's coder from it, so a table read and a
// file read in one job would otherwise get the same one.
func separateSources(components *pipepb.Components) error {
	for _, transform := range components.GetTransforms() {
		if transform.GetSpec().GetUrn() != graphx.URNParDo {
			continue
		}
		var parDo pipepb.ParDoPayload
		if err := proto.Unmarshal(transform.GetSpec().GetPayload(), &parDo); err != nil {
			return err
		}
		for tag, id := range transform.GetInputs() {
			if parDo.GetRestrictionCoderId() != "" && parDo.GetSideInputs()[tag] == nil {
				input := components.Pcollections[id]
				own := input.CoderId + "_" + id
				components.Coders[own], input.CoderId = components.Coders[input.CoderId], own
			}
		}
	}
	return nil
}
