package main

import (
	"cmp"
	"context"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/runners"
)

// children are the jobs that use sheaf as a library. Each file adds its own from init.
var children = map[string]func(args []string) error{}

// child returns the command line that runs one of children in a process of its own.
func (e *env) child(name string, args ...string) []string {
	self, _ := os.Executable()
	return append([]string{self, "child", name}, args...)
}

// runnerVariable passes the flag -runner to a child.
const runnerVariable = "SHEAF_BENCH_RUNNER"

// runPipeline runs a child's pipeline.
func runPipeline(runner string, p *beam.Pipeline) error {
	_, err := runners.Run(context.Background(), p, runners.Options{Runner: cmp.Or(os.Getenv(runnerVariable), runner)})
	return err
}

// runJob is runPipeline for the pipeline that build makes.
func runJob(runner string, build func(beam.Scope) error) error {
	p, s := beam.NewPipelineWithRoot()
	if err := build(s); err != nil {
		return err
	}
	return runPipeline(runner, p)
}
