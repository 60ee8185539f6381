package launch

import (
	"flag"
	"slices"
	"strings"
)

// workerFlags are those with which a runner starts a worker.
var workerFlags = []string{"worker", "id", "logging_endpoint", "control_endpoint", "semi_persist_dir", "options"}

// Flags returns the flags that a job may set: Beam's own, for the
// runners that the program imports.
func Flags() []*flag.Flag {
	var flags []*flag.Flag
	flag.VisitAll(func(f *flag.Flag) {
		if !slices.Contains(workerFlags, f.Name) && !strings.HasPrefix(f.Name, "test.") {
			flags = append(flags, f)
		}
	})
	return flags
}
