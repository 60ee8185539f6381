// Package job connects DoFns with the code that runs their pipeline: what they
// read and write, how far they are, and why they failed.
package job

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// A Place is something that a job reads or writes.
type Place struct {
	// Name is the place as the user wrote it.
	Name string
	// Path is the canonical path of a file or folder, and empty for other places.
	Path string
	// Fix is set if workers on other machines cannot reach the place. It says
	// what to use instead, as in "use a gs:// or s3:// path".
	Fix string
}

// A Plan is what the DoFns of a pipeline declare before it runs.
type Plan struct {
	Reads, Writes []Place
	// Bytes is the amount by which the job will advance [Progress].Bytes.
	Bytes int64
	// Notes are lines for the job's summary, such as the strategy that a join chose.
	Notes []string
	// Before runs ahead of a job whose workers are in this process.
	Before []func(context.Context) error
	// Ready runs when such a job has succeeded, before any output is published.
	Ready []func(context.Context) error
	// After runs once the job has ended, whether or not it or Before failed.
	After []func(ctx context.Context, failed bool) error
}

// A Describer is a DoFn that adds to its pipeline's Plan. The generic DoFns
// also ask the mapper or format that they hold.
type Describer interface {
	Describe(*Plan)
}

// Include adds the declarations of v, if it is a Describer.
func (p *Plan) Include(v any) {
	if d, ok := v.(Describer); ok {
		d.Describe(p)
	}
}

// Inspect returns the plan of a pipeline, checked.
func Inspect(p *beam.Pipeline) (*Plan, error) {
	edges, _, err := p.Build()
	if err != nil {
		return nil, err
	}
	plan := new(Plan)
	for _, edge := range edges {
		if edge.DoFn != nil {
			plan.Include(edge.DoFn.Recv)
		}
	}
	return plan, plan.Check()
}

// Check refuses a plan that would replace its own input, or write two outputs to
// one path.
func (p *Plan) Check() error {
	for i, out := range p.Writes {
		if out.Path == "" {
			continue
		}
		for _, in := range p.Reads {
			if in.Path == out.Path || strings.HasPrefix(in.Path, out.Path+"/") {
				return fmt.Errorf("%s is an input and also lies in the output %s; write somewhere else", in.Name, out.Name)
			}
		}
		for _, other := range p.Writes[:i] {
			if other.Path == out.Path {
				return fmt.Errorf("%s is given for two outputs", out.Name)
			}
		}
	}
	return nil
}
