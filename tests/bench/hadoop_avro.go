package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/avroio"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local" // for avroio
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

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

var crops = []string{"rye", "oats", "barley", "spelt", "winter wheat"}

func init() {
	avrofile.Register[avroSale]()
	register.Function1x0(tallySale)
	register.Function2x0(makeSales)
	register.Function1x2(saleJSON)
	register.Emitter1[avroSale]()
	children["avro-read"] = readAvro
	children["avro-write"] = writeAvro
	for _, codec := range []container.Codec{container.Null, container.Deflate, container.Snappy} {
		cases = append(cases, benchCase{"hadoop/avro-read/" + string(codec), func(e *env) ([]contender, error) {
			path, err := avroSales(e, codec)
			return []contender{
				{name: "sheaf", command: e.child("avro-read", "sheaf", path), stdout: "sum", result: e.lines("sum")},
				{name: "Beam avroio", command: e.child("avro-read", "beam", path), stdout: "sum", result: e.lines("sum"), target: 3},
			}, err
		}})
	}
	cases = append(cases, benchCase{"hadoop/avro-write/snappy", func(e *env) ([]contender, error) {
		count := strconv.Itoa(e.size(1_000_000))
		result := func() (string, error) { return sumSales(e.output("out.avro")) }
		return []contender{
			{name: "sheaf", command: e.child("avro-write", "sheaf", count), result: result},
			{name: "Beam avroio", command: e.child("avro-write", "beam", count), result: result},
		}, nil
	}})
}

func avroSales(e *env, codec container.Codec) (string, error) {
	return e.input(fmt.Sprintf("hadoop-%s.avro", codec), func(out *bufio.Writer, random *rand.Rand) {
		schema := avro.MustSchemaFor[avroSale]()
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

func (s avroSale) sum() int64 { return 1 + s.ID + int64(s.Price) + int64(len(s.Farm)+len(s.Crops)) }

func tallySale(sale avroSale) { hadoopSum.Add(sale.sum()) }

// sumSales digests the files whose names begin with prefix.
func sumSales(prefix string) (string, error) {
	paths, _ := filepath.Glob(prefix + "*")
	var sum int64
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		r, err := ocf.NewReader(bytes.NewReader(data))
		for err == nil {
			var sale avroSale
			if err = r.Decode(&sale); err == nil {
				sum += sale.sum()
			}
		}
		if !errors.Is(err, io.EOF) {
			return "", err
		}
	}
	return fmt.Sprint(sum), nil
}

func makeSales(n int, emit func(avroSale)) {
	for i := range n {
		emit(avroSale{int64(i), "farm-" + strconv.Itoa(i*7919%100_000), float64(i%1e6) / 100, i%3 == 0, crops[i%5:]})
	}
}

// saleJSON is the form in which avroio takes records.
func saleJSON(sale avroSale) (string, error) {
	text, err := json.Marshal(sale)
	return string(text), err
}

func writeAvro(args []string) error {
	count, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	return runJob("direct", func(s beam.Scope) error {
		sales := beam.ParDo(s, makeSales, beam.Create(s, count))
		if args[0] == "beam" {
			avroio.Write(s, "out.avro", avro.MustSchemaFor[avroSale]().String(), beam.ParDo(s, saleJSON, sales))
			return nil
		}
		return avrofile.Write[avroSale](s, sales, "out.avro", avrofile.WriteOptions{Codec: container.Snappy})
	})
}

func readAvro(args []string) error {
	reader, path := args[0], args[1]
	defer func() { fmt.Println(hadoopSum.Load()) }()
	return runJob("direct", func(s beam.Scope) (err error) {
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
