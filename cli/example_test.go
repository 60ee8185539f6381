package cli_test

import (
	"context"
	"flag"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/cli"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/pipelines"
)

// This program has all of sheaf's commands, and "run copy --input FILE" too.
func Example() {
	var input string
	cli.RegisterPipeline("copy", cli.Pipeline{
		Summary: "Copy lines of text",
		Flags:   func(f *flag.FlagSet) { f.StringVar(&input, "input", "", "read `FILE`") },
		Steps: func(settings cli.Settings) ([]pipelines.Step, error) {
			build := func(_ context.Context, s beam.Scope, opts files.ReadOptions) error {
				lines, err := files.ReadLines(s, []string{input}, opts)
				if err != nil {
					return err
				}
				return files.WriteLines(s, lines, settings.Output, settings.Write)
			}
			return []pipelines.Step{{Build: build}}, nil
		},
	})
	cli.Main()
}
