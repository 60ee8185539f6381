package main

import (
	"bufio"
	"fmt"
	"log"
	"math/rand/v2"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/avroio"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local" // for avroio
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/twmb/avro"

	"github.com/sheaf/sheaf/io/files/avrofile"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
)

type avroSale struct {
	ID    int64    `avro:"id" json:"id"`
	Farm  string   `avro:"farm" json:"farm"`
	Price float64  `avro:"price" json:"price"`
	Paid  bool     `avro:"paid" json:"paid"`
	Crops []string `avro:"crops" json:"crops"`
}

func init() {
	avrofile.Register[avroSale]()
	register.Function1x0(tallySale)
	children["avro-read"] = readAvro
	for variant, runner := range map[string]string{"null": "direct", "deflate": "direct", "snappy": "prism"} {
		name := "hadoop/avro-read/" + variant + map[string]string{"prism": "-prism"}[runner]
		cases = append(cases, benchCase{name, func(e *env) ([]contender, error) {
			path, err := avroSales(e, container.Codec(variant))
			return []contender{
				{name: "sheaf", command: e.child("avro-read", "sheaf", runner, path), stdout: "sum", result: e.lines("sum")},
				{name: "Beam avroio", command: e.child("avro-read", "beam", runner, path), stdout: "sum", result: e.lines("sum"), target: 3},
			}, err
		}})
	}
}

func avroSales(e *env, codec container.Codec) (string, error) {
	return e.input(fmt.Sprintf("hadoop-%s.avro", codec), func(out *bufio.Writer, random *rand.Rand) {
		schema := avro.MustSchemaFor[avroSale]()
		crops := []string{"rye", "oats", "barley", "spelt", "winter wheat"}
		w, err := container.NewWriter(out, container.Header{Schema: schema.String(), Codec: codec})
		var record []byte
		for i := 0; i < e.size(1_000_000) && err == nil; i++ {
			sale := avroSale{int64(i), fmt.Sprint("farm-", random.IntN(100_000)), float64(random.IntN(1e6)) / 100, i%3 == 0, crops[random.IntN(5):]}
			if record, err = schema.AppendEncode(record[:0], &sale); err == nil {
				err = w.Append(record)
			}
		}
		if err != nil || w.Close() != nil {
			log.Fatal("writing the Avro input: ", err)
		}
	})
}

func tallySale(sale avroSale) {
	hadoopCount.Add(1)
	hadoopSum.Add(sale.ID + int64(sale.Price) + int64(len(sale.Farm)+len(sale.Crops)))
}

func readAvro(args []string) error {
	reader, runner, path := args[0], args[1], args[2]
	defer func() { fmt.Println(hadoopCount.Load(), hadoopSum.Load()) }()
	return runJob(runner, func(s beam.Scope) (err error) {
		var sales beam.PCollection
		if reader == "beam" {
			sales = avroio.Read(s, path, reflect.TypeFor[avroSale]())
		} else if sales, err = avrofile.Read[avroSale](s, []string{path}, avrofile.ReadOptions{}); err != nil {
			return err
		}
		beam.ParDo0(s, tallySale, sales)
		return nil
	})
}
