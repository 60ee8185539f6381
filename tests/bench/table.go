package main

import (
	"strconv"
)

// The table store has no peer, so these cases compare it with bare I/O.
func init() {
	cases = append(cases,
		benchCase{"table/write/bulk", func(e *env) ([]contender, error) {
			rows := strconv.Itoa(e.size(tableRows))
			return []contender{
				{name: "sheaf", command: e.child("table-fill", "local:store", rows)},
				{name: "Pebble write batches", command: e.child("table-fill-pebble", "store", rows)},
			}, nil
		}},
		benchCase{"table/page/wide-row", func(e *env) ([]contender, error) {
			dir, err := e.cached("table-wide", func(path string) error {
				return setUp(e.scratch, e.child("table-fill-wide", "local:"+path, strconv.Itoa(e.size(5_000_000)))...)
			})
			return []contender{{name: "sheaf", command: e.child("table-page", "local:"+dir)}}, err
		}},
		tableCase("table/lookup/one-row", func(e *env, url string) []contender {
			return []contender{{name: "sheaf", command: e.child("table-get", url)}}
		}),
		tableCase("table/copy/command", func(e *env, url string) []contender {
			return []contender{
				{name: "sheaf", command: e.sheaf("table", "copy", "--store", url, "--to", "local:copy")},
				{name: "sheaf on prism", command: e.sheaf("table", "copy", "--store", url, "--to", "local:copy", "--runner", "prism")},
				{name: "Read and Write, a row each", command: e.child("table-copy-rows", url, "local:copy")},
			}
		}),
		tableCase("table/read/library", func(e *env, url string) []contender {
			reader := func(name string, args ...string) contender {
				return contender{name: name, command: e.child(args[0], args[1:]...), stdout: "sum", result: e.lines("sum")}
			}
			return []contender{
				reader("sheaf", "table-read", url, "direct", "batches"),
				reader("Store.Scan", "table-scan", url),
				reader("ReadBatches on prism", "table-read", url, "prism", "batches"),
				reader("Read, a row each", "table-read", url, "direct", "rows"),
			}
		}),
	)
}

const tableRows = 4_000_000

// tableCase is a case whose input is a filled local store.
func tableCase(name string, contenders func(e *env, url string) []contender) benchCase {
	return benchCase{name, func(e *env) ([]contender, error) {
		dir, err := e.cached("table-store", func(path string) error {
			return setUp(e.scratch, e.child("table-fill", "local:"+path, strconv.Itoa(e.size(tableRows)))...)
		})
		return contenders(e, "local:"+dir), err
	}}
}
