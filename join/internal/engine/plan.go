// Package engine builds the Beam graph that every join shares. It moves blocks
// of rows to where they meet, by one of three strategies, and hands each key's
// group to a [Joiner]. It never looks inside a key or a value.
//
// Broadcast and skew both join some of one source's rows away from their key's
// bucket, against copies of the other sources' rows. They send the bucket a
// tally in their place, so the bucket still sees every key once: it alone keeps
// the counters and writes the keys that the one source lacks. That is why all
// strategies give the same results and the same counters.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

// Strategy is a way of bringing equal keys together.
type Strategy string

// The strategies. Package join describes them.
const (
	Auto      Strategy = ""
	Shuffle   Strategy = "shuffle"
	Broadcast Strategy = "broadcast"
	Skew      Strategy = "skew"
)

// Defaults of [Options].
const (
	DefaultMemoryBudget = 128 << 20
	DefaultHotKeyTuples = 1 << 20
)

const (
	// Auto broadcasts at most broadcastLimit bytes, which stay in a processor's
	// cache, and only to an input broadcastRatio times as large.
	broadcastLimit = 8 << 20
	broadcastRatio = 16
	// tiny is the total size below which no strategy can pay for itself.
	tiny = 256 << 10
)

// Options tune a join. Package join describes them.
type Options struct {
	Strategy        Strategy
	Sizes           []int64
	MemoryBudget    int64
	TempDir         string
	HotKeyTuples    int64
	MaxValuesPerKey int64
	Rejects         *batch.Rejects
}

// Plan is everything that is decided about a join before it runs.
type Plan struct {
	Kind     kernel.Kind
	Names    []string // of the sources
	Windowed bool
	Strategy Strategy
	Reason   string // for the strategy
	Buckets  int
	Limits   kernel.Limits
	Cap      int64 // on the values of one key; 0 for none
	Least    int64 // a size that the shuffled rows are known to reach

	Streamed  int   // for Broadcast: the source that is not broadcast
	Stride    int   // for Skew: one row in this many is sampled
	Threshold int64 // for Skew: the work above which a key is hot
}

// NewPlan checks the options and chooses a strategy.
func NewPlan(kind kernel.Kind, names []string, windowed bool, opts Options) (Plan, error) {
	switch err := opts.Check(); {
	case err != nil:
		return Plan{}, err
	case len(names) > kernel.MaxSources:
		return Plan{}, fmt.Errorf("a join takes at most %d inputs", kernel.MaxSources)
	case len(opts.Sizes) != 0 && len(opts.Sizes) != len(names):
		return Plan{}, fmt.Errorf("there are %d sizes for %d inputs", len(opts.Sizes), len(names))
	}
	p := Plan{
		Kind: kind, Names: names, Windowed: windowed, Strategy: opts.Strategy, Reason: "as asked",
		Limits:    kernel.Limits{Budget: cmp.Or(opts.MemoryBudget, DefaultMemoryBudget), TempDir: opts.TempDir},
		Cap:       opts.MaxValuesPerKey,
		Threshold: cmp.Or(opts.HotKeyTuples, DefaultHotKeyTuples),
	}
	var total int64
	for _, size := range opts.Sizes {
		total += size
	}
	if len(opts.Sizes) > 0 {
		total = max(total, 1)
		if !kind.Filters() {
			p.Streamed = slices.Index(opts.Sizes, slices.Max(opts.Sizes))
		}
	}
	p.Buckets = kernel.Buckets(total)
	// Sample densely enough to see a key whose two sides multiply to the
	// threshold, but not so densely that one worker cannot count the samples.
	p.Stride = int(max(p.Threshold>>13, total>>27, 1))

	switch {
	case windowed:
		p.Strategy, p.Reason = Shuffle, "the inputs are windowed"
	case p.Cap > 0:
		p.Strategy, p.Reason = Shuffle, "a limit on a key's values needs them all in one place"
	case len(names) == 1:
		p.Strategy, p.Reason = Shuffle, "there is one input"
	case p.Strategy == Auto:
		p.choose(opts.Sizes, total)
	}
	return p, nil
}

func (p *Plan) choose(sizes []int64, total int64) {
	if len(sizes) == 0 {
		p.Strategy, p.Reason = Shuffle, "the inputs' sizes are not known"
		return
	}
	switch small := total - sizes[p.Streamed]; {
	case total <= tiny:
		p.Strategy, p.Reason = Shuffle, "the inputs are small"
	case small <= broadcastLimit && small*broadcastRatio <= sizes[p.Streamed]:
		p.Strategy, p.Reason = Broadcast, fmt.Sprintf("only %s lies outside %s", humanize.IBytes(uint64(small)), p.Names[p.Streamed])
	default:
		p.Strategy, p.Reason = Skew, fmt.Sprintf("no input is small enough to broadcast; %s in %d buckets", humanize.IBytes(uint64(total)), p.Buckets)
	}
}

// Check reports a setting that no join accepts.
func (o Options) Check() error {
	switch {
	case !slices.Contains([]Strategy{Auto, Shuffle, Broadcast, Skew}, o.Strategy):
		return fmt.Errorf("unknown strategy %q; use shuffle, broadcast or skew", o.Strategy)
	case o.MemoryBudget < 0 || o.HotKeyTuples < 0 || o.MaxValuesPerKey < 0 || len(o.Sizes) > 0 && slices.Min(o.Sizes) < 0:
		return errors.New("sizes and limits cannot be negative")
	}
	return nil
}

// Streams reports whether a source's rows stay where they are.
func (p *Plan) Streams(source int) bool { return p.Strategy == Broadcast && source == p.Streamed }

// Partitioner returns a new partitioner for the rows of one source.
func (p *Plan) Partitioner(source int) *kernel.Partitioner {
	switch {
	case p.Streams(source):
		return kernel.NewPartitioner(source, 1, 0)
	case p.Strategy == Skew:
		return kernel.NewPartitioner(source, p.Buckets, p.Stride)
	}
	return kernel.NewPartitioner(source, p.Buckets, 0)
}
