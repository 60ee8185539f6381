// This program has a gatherer and a combiner of its own, in a module of its own.
// Its arguments are a runner and a store that holds the sample's households.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji"
	_ "github.com/sheaf/sheaf/io/table/local"
	"github.com/sheaf/sheaf/join"
	"github.com/sheaf/sheaf/runners"
	_ "github.com/sheaf/sheaf/runners/prism"
	"github.com/sheaf/sheaf/transforms"
)

func init() {
	transforms.RegisterGatherer("homes", &Homes{})
	join.Register[*Describe]()
	register.Function1x2(nameTown)
	register.Function2x1(dropKey)
}

// Homes emits a 1 for each household's zip code.
type Homes struct{}

func (*Homes) DataRequest() kiji.DataRequest { return kiji.Request("info:zip_code") }

func (*Homes) Gather(row kiji.Row, out *transforms.Context[int64, int64]) error {
	zip, err := row.Cell("info", "zip_code").Int()
	if errors.Is(err, kiji.ErrMissing) {
		return nil
	}
	out.Emit(zip, 1)
	return err
}

var (
	homes = join.NewTag[int64]("homes")
	towns = join.NewTag[string]("towns")
)

// Describe is an inner join.
type Describe struct{ Unit string }

func (d *Describe) Combine(_ *join.Context, _ int64, tuple join.Tuple) (string, error) {
	count, counted := homes.In(tuple)
	town, named := towns.In(tuple)
	if !counted || !named {
		return "", join.Skip
	}
	return fmt.Sprint(town, " has ", count, " ", d.Unit), nil
}

func nameTown(zip int64) (int64, string) { return zip, fmt.Sprint("Town ", zip) }

func dropKey(_ int64, line string) string { return line }

func run(ctx context.Context, runner, store string) error {
	table, err := kiji.Open(ctx, store, "kiji://.env/default/households")
	if err != nil {
		return err
	}
	defer table.Close()
	p, s := beam.NewPipelineWithRoot()
	counts, err := transforms.Gather(s, table, &Homes{}, transforms.GatherOptions{Reducer: transforms.LongSum})
	if err != nil {
		return err
	}
	names := beam.ParDo(s, nameTown, beam.Create(s, int64(94110), int64(1)))
	joined, err := join.Tagged(s, &Describe{Unit: "homes"}, []join.Source{homes.Of(counts), towns.Of(names)}, join.Options{})
	if err != nil {
		return err
	}
	if err := files.WriteLines(s, beam.ParDo(s, dropKey, joined), "", files.WriteOptions{}); err != nil {
		return err
	}
	_, err = runners.Run(ctx, p, runners.Options{Runner: runner})
	return err
}

func main() {
	runners.Init()
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
