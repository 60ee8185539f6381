// Command sheaf gathers from Kiji tables, joins files, and converts, loads and
// exports RDF, on any Beam runner. Run "sheaf --help" for its commands.
package main

import "github.com/sheaf/sheaf/cli"

func main() { cli.Main() }
