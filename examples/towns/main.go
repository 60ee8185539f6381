// Towns is sheaf's command line with a gatherer and a reducer of its own, which
// its other files register. From this folder:
//
//	go run . kiji create-table --table default/households --layout layout.json
//	go run . kiji import --table default/households households.jsonl
//	go run . gather --gatherer town-size --reducer summarize --input default/households --kvstores stores.xml --output format=csv -Dmin.members=2
package main

import "github.com/sheaf/sheaf/cli"

func main() { cli.Main() }
