// This program imports nothing of sheaf but the join.
package main

import _ "github.com/sheaf/sheaf/join"

func main() {}
