package main

import (
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/io/files/csvfile"
)

func init() {
	csvfile.Register[joinCustomer]()
	register.Function2x1(parseCustomer)
	register.Function1x0(tallyCustomer)
	register.Emitter1[joinCustomer]()
	children["csv-read"] = readCustomers
	cases = append(cases, benchCase{"join/csv-read/structs", func(e *env) ([]contender, error) {
		path, err := joinCase{format: "csv", customers: 1e6}.customersFile(e)
		return []contender{
			{name: "csvfile.Read", command: e.child("csv-read", "sheaf", path), stdout: "sum", result: e.lines("sum")},
			{name: "textio and encoding/csv", command: e.child("csv-read", "beam", path), stdout: "sum", result: e.lines("sum"), target: 2},
		}, err
	}})
}

// parseCustomer is the DoFn that Beam's users write after textio.Read.
func parseCustomer(line string, emit func(joinCustomer)) error {
	fields, err := csv.NewReader(strings.NewReader(line)).Read()
	if err != nil || fields[0] == "id" {
		return err
	}
	since, err := strconv.ParseInt(fields[3], 10, 64)
	emit(joinCustomer{fields[1], fields[2], since})
	return err
}

var customerSum atomic.Int64

func tallyCustomer(c joinCustomer) { customerSum.Add(c.Since + int64(len(c.Name)*len(c.City))) }

func readCustomers(args []string) error {
	defer func() { fmt.Println(customerSum.Load()) }()
	return runJob("direct", func(s beam.Scope) (err error) {
		var customers beam.PCollection
		if args[0] == "beam" {
			customers = beam.ParDo(s, parseCustomer, textio.Read(s, args[1]))
		} else if customers, err = csvfile.Read[joinCustomer](s, args[1:], csvfile.ReadOptions{}); err != nil {
			return err
		}
		beam.ParDo0(s, tallyCustomer, customers)
		return nil
	})
}
