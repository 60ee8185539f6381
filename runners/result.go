package runners

import (
	"cmp"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/metrics"

	"github.com/sheaf/sheaf/internal/tally"
)

// A Result describes a job that did not fail.
type Result struct {
	// JobID is the runner's name for the job, if it has one.
	JobID string
	// Pending says that the job was only submitted, or staged as a template. Its
	// output does not exist yet, and it has no counters.
	Pending bool
	// Counters are sorted by group and name.
	Counters []Counter
	// Notes say what the transforms chose, such as a join's strategy.
	Notes   []string
	Elapsed time.Duration
}

// A Counter is a Beam counter summed over the whole job, or one of sheaf's
// maxima, such as a join's largest group.
type Counter struct {
	// Group is the metric's namespace, such as "join".
	Group string `json:"group"`
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

// Counter returns the value of the named counter, summed over its groups. It is
// 0 for a counter that nothing touched.
func (r Result) Counter(name string) int64 {
	var sum int64
	for _, c := range r.Counters {
		if c.Name == name {
			sum += c.Value
		}
	}
	return sum
}

func sumCounters(results metrics.Results) []Counter {
	values := map[Counter]int64{}
	all := results.AllMetrics()
	for _, c := range all.Counters() {
		group, _ := tally.Namespace(c.Namespace()).Group()
		values[Counter{Group: group, Name: c.Name()}] += c.Result()
	}
	for _, d := range all.Distributions() {
		if group, ours := tally.Namespace(d.Namespace()).Group(); ours {
			key := Counter{Group: group, Name: d.Name()}
			values[key] = max(values[key], d.Result().Max)
		}
	}
	var counters []Counter
	for c, value := range values {
		c.Value = value
		counters = append(counters, c)
	}
	slices.SortFunc(counters, func(a, b Counter) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
	return counters
}
