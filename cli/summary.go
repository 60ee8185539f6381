package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/sheaf/sheaf/runners"
)

// A report is the file that --report writes.
type report struct {
	Version int     `json:"version"`
	Seconds float64 `json:"seconds"`
	// Counters are summed over the jobs, by name.
	Counters map[string]int64 `json:"counters"`
	Jobs     []jobReport      `json:"jobs"`
}

type jobReport struct {
	Name     string            `json:"name,omitempty"`
	ID       string            `json:"id,omitempty"`
	Seconds  float64           `json:"seconds"`
	Notes    []string          `json:"notes,omitempty"`
	Counters []runners.Counter `json:"counters"`
}

func newJobReport(name string, result runners.Result) jobReport {
	return jobReport{Name: name, ID: result.JobID, Seconds: result.Elapsed.Seconds(), Notes: result.Notes, Counters: result.Counters}
}

// finish prints the summary of a command's jobs, and writes its report.
func (a *app) finish(ctx context.Context) error {
	if len(a.jobs) == 0 {
		return nil
	}
	all := report{Version: 1, Counters: map[string]int64{}, Jobs: a.jobs}
	for _, job := range a.jobs {
		job.summarize(os.Stderr)
		all.Seconds += job.Seconds
		for _, c := range job.Counters {
			all.Counters[c.Name] += c.Value
		}
	}
	if a.reportPath == "" {
		return nil
	}
	data, err := json.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	if err := writeFile(ctx, a.reportPath, append(data, '\n')); err != nil {
		return fmt.Errorf("the job is done and its output is whole, but its report is lost: %w", err)
	}
	return nil
}

func (j jobReport) summarize(w io.Writer) {
	fmt.Fprintln(w, strings.TrimPrefix(fmt.Sprintf("%s: done in %.2f s", j.Name, j.Seconds), ": "))
	for _, note := range j.Notes {
		fmt.Fprintf(w, "  %s\n", note)
	}
	groupWidth, nameWidth, valueWidth := 0, 0, 0
	for _, c := range j.Counters {
		groupWidth, nameWidth = max(groupWidth, len(c.Group)), max(nameWidth, len(c.Name))
		valueWidth = max(valueWidth, len(humanize.Comma(c.Value)))
	}
	for _, c := range j.Counters {
		fmt.Fprintf(w, "  %-*s  %-*s  %*s\n", groupWidth, c.Group, nameWidth, c.Name, valueWidth, humanize.Comma(c.Value))
	}
}
