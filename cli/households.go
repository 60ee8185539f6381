package cli

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"

	"github.com/sheaf/sheaf/pipelines"
	"github.com/sheaf/sheaf/pipelines/households"
)

func init() {
	var job households.Job
	RegisterPipeline("households", Pipeline{
		Summary: "Count people by zip code, from a Kiji table through a join to RDF",
		Help: `It imports households into ` + households.Table + `, gathers the people
in each zip code, joins them with a CSV file of places, loads the result into Rya
under the prefix ` + households.RyaPrefix + `, and prints it as Turtle. Each run replaces the
tables of the run before.`,
		Flags: func(f *flag.FlagSet) {
			f.StringVar(&job.Households, "households", "", "read JSON Lines from `FILE`, such as "+
				`{"@id":["h1"],"info":{"zip_code":94110},"members":{"ann":"adult"}} (default: a made-up sample)`)
			f.StringVar(&job.Places, "places", "", "read the CSV columns zip_code and name from `FILE` (default: a made-up sample)")
		},
		Steps: func(settings Settings) ([]pipelines.Step, error) {
			job.Store, job.Output, job.Write = settings.Store, settings.Output, settings.Write
			dir, err := os.MkdirTemp("", "sheaf-")
			if err != nil {
				return nil, err
			}
			atExit = append(atExit, func() { _ = os.RemoveAll(dir) })
			job.Households = cmp.Or(job.Households, filepath.Join(dir, "sample", "households.jsonl"))
			job.Places = cmp.Or(job.Places, filepath.Join(dir, "sample", "places.csv"))
			return job.Steps(), os.CopyFS(dir, households.Sample)
		},
	})
}
