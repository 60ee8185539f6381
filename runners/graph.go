package runners

import (
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/dot"
)

// WriteGraph writes a pipeline's graph in Graphviz's DOT language, without running it.
func WriteGraph(w io.Writer, p *beam.Pipeline) error {
	edges, nodes, err := p.Build()
	if err != nil {
		return err
	}
	return dot.Render(edges, nodes, w)
}
