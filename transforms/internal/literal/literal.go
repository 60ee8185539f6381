// Package literal lets package gathertest run a job through package transforms,
// which then need not export a way to.
package literal

import (
	"context"

	"github.com/sheaf/sheaf/io/kiji"
)

// A Job is a gatherer with the rows to run it on.
type Job struct {
	Gatherer interface{ DataRequest() kiji.DataRequest }
	Options  any // a transforms.GatherOptions, which cannot be named from here
	Rows     func(kiji.DataRequest) ([]kiji.Row, error)
}

// A Result is the fields of a transforms.Batch, and the job's counters.
type Result struct {
	Types    string
	Pairs    []byte
	Counters map[string]int64
}

// Run is set by package transforms.
var Run func(context.Context, Job) (Result, error)
