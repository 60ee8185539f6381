package main

import (
	"strconv"
	"strings"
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
			return []contender{{name: "sheaf", command: e.child("table-page", "local:"+dir)}, catTable("local:" + dir)}, err
		}},
		tableCase("table/lookup/one-row", func(e *env, url string) []contender {
			return []contender{{name: "sheaf", command: e.child("table-get", url)}, {name: "sheaf version", command: e.sheaf("version")}}
		}),
		tableCase("table/ls/command", func(e *env, url string) []contender {
			return []contender{{name: "sheaf", command: e.sheaf("table", "ls", "--store", url)}, {name: "sheaf version", command: e.sheaf("version")}}
		}),
		tableCase("table/copy/command", func(e *env, url string) []contender {
			return []contender{{name: "sheaf", command: e.sheaf("table", "copy", "--store", url, "--to", "local:copy")}, copyFolder(url)}
		}),
		tableCase("table/copy/rows", func(e *env, url string) []contender {
			return []contender{{name: "sheaf", command: e.child("table-copy-rows", url, "local:copy")}, copyFolder(url)}
		}),
	)
	for _, form := range []string{"batches", "rows"} {
		cases = append(cases, tableCase("table/read/"+form, func(e *env, url string) []contender {
			return []contender{
				{name: "sheaf", command: e.child("table-read", url, form), stdout: "sum", result: e.lines("sum")},
				{name: "bare scan, one core", command: e.child("table-scan", url), stdout: "sum", result: e.lines("sum")},
			}
		}))
	}
}

func copyFolder(url string) contender {
	return contender{name: "cp", command: []string{"cp", "-r", strings.TrimPrefix(url, "local:"), "copy"}}
}

func catTable(url string) contender {
	return contender{name: "cat", command: []string{"sh", "-c", `cat "$0"/cells/*.sst`, strings.TrimPrefix(url, "local:")}}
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
