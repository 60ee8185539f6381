// Package tally keeps counters where Beam's metrics cannot be touched, such as
// in a pool task, and publishes them as Beam metrics later.
package tally

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// A Namespace is the Beam metric namespace of one DoFn. Each DoFn needs its
// own: the direct runner keys metrics by the DoFn's type and keeps only the
// first use. Make it when the pipeline is built, and keep it in an exported field.
type Namespace string

var namespaces atomic.Int64

// NewNamespace returns a fresh namespace whose counters are reported, summed
// with those of the same name, under the given group.
func NewNamespace(group string) Namespace {
	return Namespace(group + "#" + strconv.FormatInt(namespaces.Add(1), 10))
}

// Group returns the group of a namespace, and whether NewNamespace made it.
// Any other namespace is its own group.
func (n Namespace) Group() (group string, ours bool) {
	i := strings.LastIndexByte(string(n), '#')
	if _, err := strconv.Atoi(string(n[i+1:])); i < 0 || err != nil {
		return string(n), false
	}
	return string(n[:i]), true
}

// A Tally is a set of named sums and maxima. The zero Tally is empty and ready
// to use. It is not safe for concurrent use.
type Tally struct {
	sums, maxima map[string]int64
}

// Add adds n to a counter. Adding zero makes the counter appear in the summary.
func (t *Tally) Add(name string, n int64) {
	if t.sums == nil {
		t.sums = map[string]int64{}
	}
	t.sums[name] += n
}

// Max raises a maximum to n. It is published as a Beam distribution.
func (t *Tally) Max(name string, n int64) {
	if t.maxima == nil {
		t.maxima = map[string]int64{}
	}
	t.maxima[name] = max(t.maxima[name], n)
}

// Sums returns the counters added since the last Publish.
func (t *Tally) Sums() map[string]int64 { return t.sums }

// Publish moves the tally into Beam's metrics. Only the goroutine that Beam
// called may publish, with the context that it was given.
func (t *Tally) Publish(ctx context.Context, namespace Namespace) {
	for name, n := range t.sums {
		beam.NewCounter(string(namespace), name).Inc(ctx, n)
	}
	for name, n := range t.maxima {
		beam.NewDistribution(string(namespace), name).Update(ctx, n)
	}
	*t = Tally{}
}
